name: bladderlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget
  - ipywidgets
  - jupyterlab
  - numba
  - numpy
  - pandas
  - plotly
  - scikit-image
  - scipy
  - pip
  # pip adds the rest, and pyrealsense2 on the platforms that have a wheel for it.
  - pip:
      - -e .[test]
