dependencies:
  - libtorch=2.13=cpu*
