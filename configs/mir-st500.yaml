# Wang and Jang's recipe: EfficientNet-b0 on Spleeter's vocal stems of MIR-ST500.
# The other sets are only scored, and only if they are on disk.
extends: [sets/mir-st500.yaml, sets/ismir2014.yaml, sets/tonas.yaml, sets/rwc.yaml, sets/dali.yaml]

model:
  architecture: efficientnet
  head: paper
  level: peak
  decoder: paper

# The model hears voices alone, and these two sets are full songs.
sets:
  rwc: {separate: {model: separator}}
  dali: {separate: {model: separator}}

loss:
  onset_positive_weight: 15

train:
  steps: 300000
  batch: 50
  learning_rate: 1.0e-4
