# RWC Popular (Goto and others, 2002), with the melody tracks of its aligned MIDI files. The names may be those of the
# first release, RM-P001.wav and RM-P001.SMF_SYNC.MID, or of RWC 2.0, RWC_P001.wav and RWC_P001.mid.
sets:
  rwc:
    published: rwc
    folder: data/RWC-Popular
    audio: "**/R*P{id}.*"
    notes: "**/R*P{id}.*mid"
    track: [melody, melo, melody 1, vocal]
    splits: {test: 001-100}
    # Wang and Jang leave these out, for having several singers.
    exclude: [3, 5, 8, 10, 23, 66]
    weight: 0
