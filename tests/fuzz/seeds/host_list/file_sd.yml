---
- targets: [gpu1:14791, "gpu[2-3]"]
  labels: &rack {rack: r1}
- targets:
    - gpu4
  labels: *rack
