name: bladderlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - numba
  - numpy
  - pandas
  - scikit-image
  - scikit-learn
  - scipy
  - pip
  # pip adds JupyterLab and plotly, which must be recent, and pyrealsense2 where it has a wheel.
  - pip:
      - -e .[test]
