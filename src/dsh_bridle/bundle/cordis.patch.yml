- insert:
    - id: bridle-governor
      name: dsh-bridle/governor
    - id: bridle-perf
      name: dsh-bridle/perf
    # The host sends a package's client to the page only if a row has the package's bare name.
    - id: bridle-web
      name: dsh-bridle
