[
  (region)
  (dictionary)
  (file_metadata)
] @fold
