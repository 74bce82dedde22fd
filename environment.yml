# From the checkout: conda env create -f environment.yml && conda activate dualkit && dualkit lab
name: dualkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch>=2.6
  - ipywidgets>=7.7
  - jupyterlab>=4.2
  - librosa>=0.11 # pip has no llvmlite, which it needs, for an Intel Mac
  - matplotlib-base>=3.10
  - numpy>=2.0
  - pooch>=1.8
  - safetensors>=0.4.3
  - scikit-learn>=1.6
  - tqdm>=4.66
  - typer>=0.15
  - pip
  - pip:
      - -e .[lab]
