# ISMIR2014 (Molina and others): 38 solo melodies. The 24 by adults come from MTG-QBH, renamed as the set's readme says.
sets:
  ismir2014:
    published: ismir2014
    folder: data/ISMIR2014
    audio: "**/{id}.wav"
    notes: "**/{id}.GroundTruth.txt"
    notes_format: ismir2014
    pitch: sung
    splits: {test: "*"}
    weight: 0
