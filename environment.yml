# Everything that builds forage. The sysroot sets the oldest glibc that a package runs on.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.17
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - pkg-config=0.29.2
  - patchelf=0.19.2
  - libarrow=25.0.0
  - libparquet=25.0.0
  - orc=2.3.1
  - libduckdb=1.5.1
  - mariadb-connector-c=3.4.8
  - simdjson=4.6.11
  - cli11=2.7.2
  - fmt=12.2.0
  - yaml-cpp=0.8.0
  - sqlitecpp=3.3.3
  - nlohmann_json=3.12.0
  - pcre2=10.47
  - libutf8proc=2.11.3
  - libedit=3.1.20260512
  - tzdata=2026c
  - gtest=1.17.0
  - gmock=1.17.0
