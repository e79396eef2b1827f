# vocadito (Bittner and others, 2021): 40 solo excerpts. It has two sets of notes; for the second, change A1 to A2.
sets:
  vocadito:
    published: vocadito
    folder: data/vocadito
    audio: Audio/vocadito_{id}.wav
    notes: Annotations/Notes/vocadito_{id}_notesA1.csv
    columns: onset,hz,duration
    pitch: sung
    splits: {test: 1-40}
    weight: 0
