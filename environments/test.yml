# The end-to-end tests, the Spark that reads what forage wrote, a Kafka producer, and the driver of a browser.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
  - pyspark=3.5.5
  - openjdk=17.0.18
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - pymysql=1.2.0
  - cryptography=50.0.2
  - pyarrow=25.0.0
  - playwright-python=1.58.0
  - playwright=1.58.2
  - python-confluent-kafka=2.14.0
