name: napari-linework
display_name: Linework
