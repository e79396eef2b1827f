# TONAS (Mora and others, 2010; Gómez and Bonada, 2013): 72 excerpts of unaccompanied flamenco, in a folder a style.
sets:
  tonas:
    published: tonas
    folder: data/TONAS
    audio: "**/{id}.wav"
    notes: "**/{id}.notes.Corrected"
    notes_format: tonas
    pitch: sung
    splits: {test: "*"}
    weight: 0
