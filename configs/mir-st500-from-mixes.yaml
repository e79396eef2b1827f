# Wang and Jang's recipe for those who have only the downloaded songs: the shipped separator stands in for Spleeter.
extends: mir-st500.yaml
store: store/from-mixes

sets:
  mir-st500:
    audio: "**/{id}/Mixture.mp3"
    separate: {model: separator}
