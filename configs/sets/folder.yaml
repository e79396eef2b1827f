# Any recordings, in any subfolders, each with a note file of the same name beside it.
sets:
  songs:
    folder: data/songs
