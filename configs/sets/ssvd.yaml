# SSVD v2.0 (Wang, Xu, Yang and Cheng, 2022): sight-singing, 67 clips in train&valid/ and 127 in test/.
sets:
  ssvd:
    published: ssvd
    folder: data/SSVD-v2.0
    audio: "{split}*/{id}.flac"
    notes: "{split}*/{id}.txt"
    pitch: sung
    # Both folders have a clip of this name.
    exclude: "train:1150"
