# The jobs' libraries under --sdm conda, as in constraints.txt. For a GPU, write jax[cuda12].
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - astropy==8.0.3
      - duckdb==2.0.1
      - flax==0.12.13
      - jax==0.12.2
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.6.0
      - optax==0.2.9
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
