# DALI v1 (Meseguer-Brocal, Cohen-Hadria and Peeters, 2018): 5,358 pop songs, each exported by the DALI package's
# write_json under its id.
sets:
  dali:
    published: dali
    folder: data/DALI
    audio: audio/{id}.*
    notes: annotations/{id}.json
    notes_format: dali
    splits: {test: "*"}
    weight: 0
