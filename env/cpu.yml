dependencies:
  - libtorch=2.14=cpu*
