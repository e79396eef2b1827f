neume_library(scores PUBLIC neume_base)
