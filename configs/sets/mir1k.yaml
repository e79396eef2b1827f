# MIR-1K (Hsu and Jang, 2010): 1,000 clips with the voice in the right channel. It has a pitch each 20 ms, and no notes.
sets:
  mir1k:
    published: mir1k
    folder: data/MIR-1K
    audio: Wavfile/{id}.wav
    frame_pitch: PitchLabel/{id}.pv
    channel: 1
    # It is published without splits. These four singers are the ones that the shipped models never heard.
    splits: {test: [annar_*, bobon_*, heycat_*, stool_*]}
