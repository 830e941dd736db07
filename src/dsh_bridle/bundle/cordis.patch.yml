- insert:
    - id: bridle-governor
      name: dsh-bridle/governor
    - id: bridle-perf
      name: dsh-bridle/perf
