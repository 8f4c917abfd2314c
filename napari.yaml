name: napari-linework
display_name: Linework
categories: [Annotation, Image Processing, Measurement, IO]
contributions:
  commands:
    - id: napari-linework.detect_lines
      title: Detect lines
      python_name: napari_linework.widgets.detect:DetectLines
    - id: napari-linework.annotate_lines
      title: Annotate lines
      python_name: napari_linework.widgets.annotate:AnnotateLines
    - id: napari-linework.measure_lines
      title: Measure lines
      python_name: napari_linework.widgets.measure:MeasureLines
    - id: napari-linework.analyse_folder
      title: Analyse folder
      python_name: napari_linework.widgets.folder:AnalyseFolder
    - id: napari-linework.track_filaments
      title: Track filaments
      python_name: napari_linework.widgets.track:TrackFilaments
    - id: napari-linework.kymographs
      title: Kymographs
      python_name: napari_linework.widgets.kymographs:Kymographs
    - id: napari-linework.find_text_rows
      title: Find text rows
      python_name: napari_linework.widgets.text:FindTextRows
    - id: napari-linework.find_primitives
      title: Find primitives
      python_name: napari_linework.widgets.primitives:FindPrimitives
    - id: napari-linework.teach_primitives
      title: Teach primitives
      python_name: napari_linework.widgets.teach:TeachPrimitives

    - id: napari-linework.filaments
      title: Filaments
      python_name: napari_linework.samples:filaments
    - id: napari-linework.bent_filaments
      title: Straight and curved filaments
      python_name: napari_linework.samples:bent_filaments
    - id: napari-linework.fibre_volume
      title: Fibres in a volume
      python_name: napari_linework.samples:fibre_volume
    - id: napari-linework.kymograph
      title: Kymograph
      python_name: napari_linework.samples:kymograph
    - id: napari-linework.gliding
      title: Gliding filaments
      python_name: napari_linework.sample_movies:gliding
    - id: napari-linework.growing
      title: Growing microtubules
      python_name: napari_linework.sample_movies:growing
    - id: napari-linework.nanowires
      title: Nanowires
      python_name: napari_linework.samples:nanowires
    - id: napari-linework.cells
      title: Cells with fibres
      python_name: napari_linework.samples:cells
    - id: napari-linework.container_door
      title: Container door
      python_name: napari_linework.samples:container_door
    - id: napari-linework.doors_and_polygons
      title: Doors and polygons
      python_name: napari_linework.samples:doors_and_polygons

    - id: napari-linework.get_reader
      title: Open lines, points or ImageJ ROIs
      python_name: napari_linework.layers.plugin:get_reader
    - id: napari-linework.write_json
      title: Save with features and units
      python_name: napari_linework.layers.plugin:write_json
    - id: napari-linework.write_csv
      title: Export the table of measurements
      python_name: napari_linework.layers.plugin:write_csv
    - id: napari-linework.write_swc
      title: Export SWC
      python_name: napari_linework.layers.plugin:write_swc
    - id: napari-linework.write_rois
      title: Export ImageJ ROIs
      python_name: napari_linework.layers.plugin:write_rois

  widgets:
    - command: napari-linework.detect_lines
      display_name: Detect lines
      tabify: true
    - command: napari-linework.annotate_lines
      display_name: Annotate lines
      tabify: true
    - command: napari-linework.measure_lines
      display_name: Measure lines
      tabify: true
    - command: napari-linework.analyse_folder
      display_name: Analyse folder
      tabify: true
    - command: napari-linework.track_filaments
      display_name: Track filaments
      tabify: true
    - command: napari-linework.kymographs
      display_name: Kymographs
      tabify: true
    - command: napari-linework.find_text_rows
      display_name: Find text rows
      tabify: true
    - command: napari-linework.find_primitives
      display_name: Find primitives
      tabify: true
    - command: napari-linework.teach_primitives
      display_name: Teach primitives
      tabify: true

  menus:
    napari/layers/segment:
      - command: napari-linework.detect_lines
      - command: napari-linework.find_text_rows
    napari/layers/measure:
      - command: napari-linework.detect_lines
      - command: napari-linework.measure_lines
      - command: napari-linework.track_filaments
      - command: napari-linework.kymographs
      - command: napari-linework.analyse_folder
    napari/layers/annotate:
      - command: napari-linework.annotate_lines
    napari/layers/classify:
      - command: napari-linework.find_primitives
      - command: napari-linework.teach_primitives

  sample_data:
    - key: filaments
      display_name: Filaments
      command: napari-linework.filaments
    - key: bent_filaments
      display_name: Straight and curved filaments
      command: napari-linework.bent_filaments
    - key: fibre_volume
      display_name: Fibres in a volume
      command: napari-linework.fibre_volume
    - key: kymograph
      display_name: Kymograph
      command: napari-linework.kymograph
    - key: gliding
      display_name: Gliding filaments (movie)
      command: napari-linework.gliding
    - key: growing
      display_name: Growing microtubules (movie)
      command: napari-linework.growing
    - key: nanowires
      display_name: Nanowires
      command: napari-linework.nanowires
    - key: cells
      display_name: Cells with fibres
      command: napari-linework.cells
    - key: container_door
      display_name: Container door
      command: napari-linework.container_door
    - key: doors_and_polygons
      display_name: Doors and polygons
      command: napari-linework.doors_and_polygons

  # No *.csv, *.json or *.tif: napari would ask which reader to use for every such file.
  readers:
    - command: napari-linework.get_reader
      filename_patterns: ["*.lines.json", "*.roi", "*.zip"]
      accepts_directories: false

  # One entry for each type of layer: a list of types would mean several layers in one file.
  # npe2 ranks writers by how few types they name, and else by the order of discovery. Naming a
  # surface as well keeps napari's own writers the default.
  writers:
    - command: napari-linework.write_json
      display_name: with features and units
      layer_types: [shapes, "surface?"]
      filename_extensions: [".lines.json"]
    - command: napari-linework.write_json
      display_name: with features and units
      layer_types: [vectors, "surface?"]
      filename_extensions: [".lines.json"]
    - command: napari-linework.write_json
      display_name: with features and units
      layer_types: [points, "surface?"]
      filename_extensions: [".lines.json"]
    - command: napari-linework.write_csv
      display_name: table of measurements
      layer_types: [shapes, "surface?"]
      filename_extensions: [".lines.csv"]
    - command: napari-linework.write_csv
      display_name: table of measurements
      layer_types: [vectors, "surface?"]
      filename_extensions: [".lines.csv"]
    - command: napari-linework.write_csv
      display_name: table of measurements
      layer_types: [points, "surface?"]
      filename_extensions: [".lines.csv"]
    - command: napari-linework.write_swc
      display_name: SWC tracing
      layer_types: [shapes, "surface?"]
      filename_extensions: [".swc"]
    - command: napari-linework.write_swc
      display_name: SWC tracing
      layer_types: [vectors, "surface?"]
      filename_extensions: [".swc"]
    - command: napari-linework.write_rois
      display_name: ImageJ ROIs
      layer_types: [shapes, "surface?"]
      filename_extensions: [".zip", ".roi"]
    - command: napari-linework.write_rois
      display_name: ImageJ ROIs
      layer_types: [vectors, "surface?"]
      filename_extensions: [".zip", ".roi"]
    - command: napari-linework.write_rois
      display_name: ImageJ ROIs
      layer_types: [points, "surface?"]
      filename_extensions: [".zip", ".roi"]
