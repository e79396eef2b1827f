# MIR-ST500 (Wang and Jang, 2021): 500 pop songs. Each has a folder, which may be in the authors' train/ and test/.
sets:
  mir-st500:
    published: mir-st500
    folder: data/MIR-ST500
    # Spleeter's vocal stem. The full song is Mixture.mp3.
    audio: "**/{id}/Vocal.wav"
    notes: "**/MIR-ST500_corrected.json"
    # The paper holds out no validation songs. To do so, add for instance `valid: 381-400`.
    splits: {train: 1-400, test: 401-500}
