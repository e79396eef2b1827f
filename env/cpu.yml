dependencies:
  - libtorch=2.13=cpu*
  - gxx=14
