format_version: 1
family: sepformer
task: separate
sample_rate: 8000
config:
  speakers: 2
  kernel: 8
  filters: 20
  decoder:
    size: 8
    stride: 4
    bias: false
  masknet:
    width: 12
    chunk: 70
    blocks: 1
    norm:
      kind: global
      epsilon: 1.0e-08
    linear: false
    skip: true
    intra:
      layers: 2
      width: 12
      heads: 3
      ffn: 28
      activation: relu
      pre_norm: true
      dropout: 0
      layer_drop: 0.0
      positions: 100
      causal: false
    inter:
      layers: 1
      width: 12
      heads: 2
      ffn: 28
      activation: relu
      pre_norm: true
      dropout: 0
      layer_drop: 0.0
      positions: 100
      causal: false
vocabulary: null
spellings: null
blank: 0
labels: null
notes: []
versions:
  port-weights: 0.1.0
  torch: 2.14.1
  speechbrain: 1.1.2
checksum: 3823350260
source_keys:
  encoder/conv1d/kernel: encoder.conv1d.weight
  masknet/norm/gamma: masknet.norm.weight
  masknet/norm/beta: masknet.norm.bias
  masknet/conv1d/kernel: masknet.conv1d.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/query/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/key/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/value/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/query/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/key/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/value/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/attention_output/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.out_proj.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/attention_output/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.self_att.att.out_proj.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/0/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.pos_ffn.ffn.0.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/0/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.pos_ffn.ffn.0.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/3/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.pos_ffn.ffn.3.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/3/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.pos_ffn.ffn.3.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm1/norm/gamma: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.norm1.norm.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm1/norm/beta: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.norm1.norm.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm2/norm/gamma: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.norm2.norm.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm2/norm/beta: masknet.dual_mdl.0.intra_mdl.mdl.layers.0.norm2.norm.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/query/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/key/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/value/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/query/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/key/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/value/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.in_proj_bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/attention_output/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.out_proj.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/attention_output/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.self_att.att.out_proj.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/0/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.pos_ffn.ffn.0.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/0/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.pos_ffn.ffn.0.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/3/kernel: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.pos_ffn.ffn.3.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/3/bias: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.pos_ffn.ffn.3.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm1/norm/gamma: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.norm1.norm.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm1/norm/beta: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.norm1.norm.bias
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm2/norm/gamma: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.norm2.norm.weight
  masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm2/norm/beta: masknet.dual_mdl.0.intra_mdl.mdl.layers.1.norm2.norm.bias
  masknet/dual_mdl/0/intra_mdl/mdl/norm/norm/gamma: masknet.dual_mdl.0.intra_mdl.mdl.norm.norm.weight
  masknet/dual_mdl/0/intra_mdl/mdl/norm/norm/beta: masknet.dual_mdl.0.intra_mdl.mdl.norm.norm.bias
  masknet/dual_mdl/0/intra_mdl/pos_enc/pe: masknet.dual_mdl.0.intra_mdl.pos_enc.pe
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/query/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/key/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/value/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/query/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/key/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/value/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.in_proj_bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/attention_output/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.out_proj.weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/attention_output/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.self_att.att.out_proj.bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/0/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.pos_ffn.ffn.0.weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/0/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.pos_ffn.ffn.0.bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/3/kernel: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.pos_ffn.ffn.3.weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/3/bias: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.pos_ffn.ffn.3.bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm1/norm/gamma: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.norm1.norm.weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm1/norm/beta: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.norm1.norm.bias
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm2/norm/gamma: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.norm2.norm.weight
  masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm2/norm/beta: masknet.dual_mdl.0.inter_mdl.mdl.layers.0.norm2.norm.bias
  masknet/dual_mdl/0/inter_mdl/mdl/norm/norm/gamma: masknet.dual_mdl.0.inter_mdl.mdl.norm.norm.weight
  masknet/dual_mdl/0/inter_mdl/mdl/norm/norm/beta: masknet.dual_mdl.0.inter_mdl.mdl.norm.norm.bias
  masknet/dual_mdl/0/inter_mdl/pos_enc/pe: masknet.dual_mdl.0.inter_mdl.pos_enc.pe
  masknet/dual_mdl/0/intra_norm/gamma: masknet.dual_mdl.0.intra_norm.weight
  masknet/dual_mdl/0/intra_norm/beta: masknet.dual_mdl.0.intra_norm.bias
  masknet/dual_mdl/0/inter_norm/gamma: masknet.dual_mdl.0.inter_norm.weight
  masknet/dual_mdl/0/inter_norm/beta: masknet.dual_mdl.0.inter_norm.bias
  masknet/conv2d/kernel: masknet.conv2d.weight
  masknet/conv2d/bias: masknet.conv2d.bias
  masknet/end_conv1x1/kernel: masknet.end_conv1x1.weight
  masknet/prelu/alpha: masknet.prelu.weight
  masknet/output/0/kernel: masknet.output.0.weight
  masknet/output/0/bias: masknet.output.0.bias
  masknet/output_gate/0/kernel: masknet.output_gate.0.weight
  masknet/output_gate/0/bias: masknet.output_gate.0.bias
  decoder/kernel: decoder.weight
skipped: {}
tensors:
  "encoder/conv1d/kernel":
    shape: [8, 1, 20]
    dtype: float32
    data: !!binary "fczLvhpa6T1C2/S+fsyHPgwkXr4DKRS9QK9zvkGMIb7+Fk6+QngTv8QuB72rH7K9hfcUPzfLsj3Yc5694XBhvnnon76V9d+8JQC8vb8qiz13mdC+IrDkvoh/Gb8G+VO+NAE3PJtyjz7U/50+oK6GPlmIpj5JB0e+Hr14PmZmUD+FN/a+RbDePJ5lXL+n4ie+sqkXvjGQKD3PXis9fMaLvjNwtb02av09QiZNPvYae709XjK+573RvUQKvz7RqQk/RhTJPvO3Lb5UwJe+ok8qv/R9+T0KvvQ9Bi/TvJzwLT9tsJG+MgxXvjalsD3n/yu/thQdvuAc3z3uo48+K9qEPRrfsz3zE5g8ysWAPXxXmj/9fek+b+c0vrxPpTlcBpC8VDY8PtGCJD7M3kS8r7wRvsbFTD7QLOG+s9DSPrw9PT0Lopk+jowtPZTNWD6MgPs+2C8fPrNLPT7cx6a9RJYKv/7JBb/iJMG+LGaYPk0pvb7sh2y/FG4lPgM8rj4RbjM9wPlcPo7YE72S89A9Tft+vrmIej4+CuA+SsAMvx6UDz/uySI9MV9QP4rUDb79Zt++AVxoP1zTyT7t0xC+KCWtvh6MGb8hppy+J9P8PSzZ0j6nByk+nRe7vp32Cz7f4eM9VNHkvYQoyj7cK/e9XUyrPtr9Zz748gS/lrFEPuazJD+kSSu+yLZLvagpvD6+PEI8xEOlvY1ujT5szaa+ASanPqeNMD/rX+K9+ZWRvePtYz2jcj+/awyzvQi3Jz/IuJi+M7cfPlWcD7/0Dw++uqxHvvb28j1j25E+T6oBPhaKgD6Gtco9TcSnvurBoryUIPs+/3DAvrv3sT3Kxiq9JoQLPg=="
  "masknet/norm/gamma":
    shape: [20]
    dtype: float32
    data: !!binary "BWH9Pl1jJj/xUCs/7Mn0PpsfeT9AUFk/5NsqP1oidj+4SGM/+2GEP2qlkz/g6kc/YO5PP+crLT9X8CM/lw9GP37rIz9K/V0/p+VaP1xWkj8="
  "masknet/norm/beta":
    shape: [20]
    dtype: float32
    data: !!binary "LREjPUXCFTzImvo8itbCvQhHMD2wtda9G6q4vtn4hb4wp7k9I+ppPnKpSz0RzbW+TdVkPoI7dD1XCbQ8wV4EvuuHrz1/Jpc+q/m2voPlpD4="
  "masknet/conv1d/kernel":
    shape: [1, 20, 12]
    dtype: float32
    data: !!binary "RT5hPgaylT78Erm8nBYjvlpxLT7Mj1i+Pn8OPpqG/z1MNRc/5YGFPq6UWb6GPEy+R1VJPv4fhb7bPJ09q/gNvlpGur3+45q+/zjNvU5sT746XVy+XkmpPuXBjb3XZSy+yQymvtol2zyrEHW+gvJQvXn66bxTskE/2M+CvWp7x72gHD694Bl1PQttvj7BzFG8dB6HviJqFb3XLki+Drk0voJkgD24ogm/WqyxPfl/CL7wAp++nSEtPjFM5z3m3fs+2767PTW7U740s6e+2nhtvuM5CTwsMrK9ZOmCvu0qgbxS+jk7/XsGvlRNbj4Rbyy+dAy7Pej3VL6mlpC++Ep0vlgMEr6Wz5G8Sx0Vvunlnj0jfNa+/Q/svki4kzygycW9Xy1sPYq7oz7KdIA+pvc+vaqOOr4VIS4+cvm8vNusFb7tC84+SCLFPY1ooz6NQBk+ELt6PhmxwD0LU7M+SGVFve7gHb6/jGW+mtYePvZwsj5MUYE99aCaPfchJ71R8xQ+vdqXPkgGor2EDRA9SsZ3PWhuMD7gpVg+M0qJvlE2tz1kGL4+dG+dvaLdPr6pB0e+YbVDPkDrLj7Bj48+kScAPo7ldb7o1KA9VLctvOrNCz954ng9DVQNvvGQiL42EUs+DXeAvaHaBr6o+5c+/M6RvRWQOL3wEbQ+q0/lvtzcrr2yKzm+w3KPPvcHBL9dzYu+/kggPu3XLr6V3uK9ZxKtPuNIAL7Fv8Q+/Ajhvc0hxj37IOg8HF88vKY4Cj5Rnhq+ysamvoLxDD4xabE+ixyuvuQXHD7qxlm8zZzDPjf05r5zqwI+5dhqvsFRJD3Qi5g9oDO4PjSFMT0YMp89645SPrLC7L2cpQ6/Xi41PiDxwT3Z6Pa8ebXuPbN8BD06r30+QMSrPC3fE7/yXqo8vR37vQv1zD7Q4l098T1qPu80Az5hZ5094HrPveVfpL2kDyo9eDmQvqyHQz5Ywgw+fQSfvfCPBj60B4Q9fEphPlmlzb7LQ6o9FNbmvByE2z0JHX296xznvSm3jj5+nBO+KyUrvtFmZT1xnMi8KWEivqgyjL02QgQ9fLMFP9k4AT4U+ge+rdGovuyX5z3ncIO9XXFTvlWVNb7VI489Fv7wvYB2wL1s8zE+M2wOvn3iSL4+KIy9n2ycvUmkWT4aHj4//0oDPmqN7z0cKqw+1Nd8vqmCgT1k1wW/nVjYvE6bdr1pCxs+loCJve9ylD5KH7i9ojbIvCkWjD4+s+Y9qycgvjrNpj2z2D2+xhWlvpgzlj4t5hs+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/query/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "AP5svflZfb5HrR4+KJmtPeLV/73xMl69jL5mPhpc+L6JGuM+C3RyPpKRvbz/4rY+mZN3vkpN6j4k6pA+zLr0vTzzB70Xm5g+jPIivzSOxD6034c+I7ZAvXtdx74CiOS+i17lvkSC/z6zerC+Cf3ivELBBD9/AZO9UlTdvjuFIz0ELMw908h8voBBdL4V/1M+FVSIvKDSkr5SaRG+gUrEvpwfDb4kjQu+7VyFvqmpnj6YwSK+GjVevj6RnD2FsWU+HqaGvbpU7zxvZyg/3OqIPmVo5b7VSeQ9rHEvPoVbwD6sAMQ+/+q1vvF6wr4/Fgw+ODuAvhrOZj0oJgs+VQKHPmjXP74ozJo+x+nDPWMEOr666S0+/XydvkTszr1ooJM+KuXIPWxYrr6wrDM+S5Vpvkb7tryEmFi+bo6cvsuHobzsdLm+yHnkvd+mhb78aAS9+eKpvgwt1b5v9Ym8o1osvpibMr5KgIe+h6M5vj1LTT6AMc0+Sp3fPTpqNL6vnQC/tdspPSD0sDy0jAi+vT0gvEzzG77qPXS+jxg+PK4UwD5rZKo+fSqlvNWNEbspvCC8jBtwPZPC0D1a7Nm9aYIfvnyyyDy3SYO9oloJPkhY+D1jVey9koSavpRPQT/BtBs+8sebPtxQlj6Rtdk9DJEFv+EGZj3UpQS/+bp5vyGEMz/H7Y8+KFA1PqMDl7xwjMu8vLAbPdZ+iT4NWw8++4LKPZEyi74yxVc+EtmPPq2izj49ZuQ+FPwIPlY6mj2bSe++"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/key/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "0LxSvol3a7y3ikG/U+TTPtFOUz5pvqc+b0TqPP4TCr7D3869c+wCv8KLDb7qAMC+ZQiXvGpn3T1vmSY/EKu4PTWr6j3a7H8+PvgRPr5vHT2ak4q9H/3Fu8McXz5YKta+/PuePjmq1D6k1aO+6GS2PmDVYz2RODs++9OTvoEXX74jKSG+Y8wsPjjVBL99TqS+I6YjvsAm0T6Aewu/0Qm0vEO4yj3qYx++1OhJvlDqRr1Vp6I93ww2PtdOhj4/rA8/1tfuvgBCbb5QJcy8OwvDvkhO0T6reS68FU52vgJ7BD8z6K6+Nd68vlDow711v8++GPTcPKmDsz1Om9o+b6bzPkALDD6HKVc9OffJvd8ErL52cXK+KzmDvpZFzr23PhC+S2nNvncaFr+fWYs+/ei9Pj6UwzxtT7u+2ElUPgZZDD7PuLQ9pPVnvkn9Yj4BIQs+LIu3vUaHo76GIBO9rS1xvjGjwL6fqS++G3VuPvmDFr7QVCU9Ge4bvh/KxL3MonS9sDSfPVEjXj3rK30+9/afPoVfVj5clS+9EEADPvFF9z44ngk/vBaxPYS2a7tksI2+JW8QvviBBz3llXa6YcNYPdmBIb70fJW9UT0PveIJB77OSwM+4W7qvQ4Lxb3ZOuE+tmTKPlrwrz5/N2o+SMjuPaEybb7kQ8y+Y5DePbGsv7x7uxA+I/McvoVfHL5jAGs8IS4GPrnBGT79Gci9ApLtPuBWsDtWz4o+0ckmP2/hgT7C9Lg+GUmKPi+SBj+iEvW8"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/value/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "2DoQPsGsIj6ZVsm+kpAQPiY5LLzxEDY7G64CPk4EmT4bfeS+rIAIvjhz/76vL5Q+cHq2vZaIib2RYk29yVQ8vYl4hT6iUZq9zOwavobtQL1tu9y9ETEIPp+qS77YKs49Wrhev0Hhpr58S+M+zChgPS7iIb5aHe09YPMRPjeImD3TLVM+zmMePhoQAr4+4/i9Lny4vsvjJb+19qy+nDFBPsZbgL4wr0U9fnIeviCOdD7TjA4/QaeUPlK7zj3nrD6+6rANvsWXRD56EWY+gHC9PaSA9z3TzQo/NYufPZ4bDj/cPP89vSzdPvvOkL4zt7W+by9mveX07D6gEZy9MLJKPpd2VD7ILWu+0HbuPTvw0T4TZRU+ffSkPal6xL6j8jE+qiLJvsM1Br8T/re+Z7Uzvr1iEb6PxDO/yorFvhffJ75lRU++Bj4evgN6kb5N0yu/w+bLPjwagT61Q64+cWIlvnD4Oj4IlJO9ldifPojQVD6UFNi+UjuoPurTOT4GHk0/vMYHP54mm75JJ6y+Zlydvs3EzT3mQAs76mPMvaZfXz4oc0Y9qZvbvPTECT2H8ew9el2evqSNdj7OUgG+dxaBvi4TZLy2rr09+s3yPq5VUT2DXWU+0kJfPi22ND6Fgg8+DbrvvbXI6D6HtSs+k8cqPfrmKT18fn0+eT2IvMbM0z5/+wW/Zitzvsw1vr5cTv++sa2SPjAaJr4MHng+tHUHvTJttr4xOZe8ys7DPS9Rqzwns7q9q2GKvUM2QL6f5uS+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/query/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "U4+bO/K7Yz7600G+HV+nPmNDgz6/H7Q9yDPGvZtar74iNJG9t02KPiO/vD6/73++"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/key/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "t91yvs9tQr5K+rs+eoh7Ph44u70USzC9CDeePvgQob15NAs+CETYvacdWz4vaVu+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/value/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "HLnFvXeCYTzTwpQ9VqujvTEDnL19M32+b2UAPWvK/T2Xvsu8h5QCvukCirxAIZu9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/attention_output/kernel":
    shape: [3, 4, 12]
    dtype: float32
    data: !!binary "P76yvcIUzT1eMnS+ZmeaveG5rD5SKBI+LgGtvkCGhr5z1vY+Iz8WvvM2r7xts6i+cMNwvluQPD8IFUa+vE05uVls372MZqo+It2QvgtOKL1UZue+Cju3Pugzm77p9Ay/DX2Hvq6cbr5kL44+R3vlPhPnhTtKiUw9wF6DPM23sD1DGCG+Z4D6PRs4IT4BlbC+nF4gPqmDeD9MPvq+t8uIviqbPb6u0uo9OxU5viNe1z4ANrg9pMOdPSvqsz7CmOe857nFPnM8vT5Q7lG+uVlevXKWgT4xoNG+pUIrvqt/ub0KUS8+7NqyPZRNer5OTjE7N4yovO2jhD4NqVM/HgfnPAD81j7nG+s9WNYvvjVwtT5gdAY/oi/Yvh4CH7+RI2y9qWrzvqeHhjqr46E+fz2TPgceMDxT61A+0/OoPGJDL75N8oG+vntYvr0+kj0Hw9g+eZh4Pv7cjL08iGY+e3bAvgXKjj59aAi/JjfKPZbdxr0vIK6+ptaavmLI1b6XpgS/u8YOP78RCL/hKx8+E5KzvsCWkz6py2y+iDbcPUbFF7x5S9Q9FEngvuFewr4BN5W+B6zHPaowN74Jy4c+eAVTPf0JXD3TKum+LXAPPhQCKL7aAoI9682VvjARTD3Flp0+1ydNvlVrrr6836K+OKhNPinK8z0pjoe+bW7IPOKH0r7nXUU+h2DLPlhuz7zWXPy7HPjivSCMe750GOI+EsMTPFcMkL5bpIi93N6aPW3Jw76spzs+N8nUPqFh+b0MrvK9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/self_att/att/attention_output/bias":
    shape: [12]
    dtype: float32
    data: !!binary "2gPOvGkooD7/YP49MbwUu8PV1j0jbSq+l/43Ph5LoT5+QbU9w1mhvY2z0L3LWda9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/0/kernel":
    shape: [12, 28]
    dtype: float32
    data: !!binary "OL2ZveXCCb9ZR8M92CeAvtbnVz/AJ16+5yrNPCENUL6M+uE+76yRPVFQWr0mlYq5uA/IPi6iAL7xL0g86A8yPv+1lL7t0I49Ii4dPTSAAL5b7ac+mfU2vZuukz5mWJk+HN+wvgr48rpSRSw+hM6pPurnyL5qfmc+ktnuPkds3T3bduW+aRpgvBhGT75ZgvU9YPP0vgBLKT5eiNy+xhInPgIP9D6pHFa+CTwevovUHz0LsH0+RoEoPkJNDr3yPms+baKPvVsRyD0TRDk+D4vTPLE8E767VqU9UdImPrzitr7FPbO+YBAOv+7xCr5j2go+6KgfvqXLJ75CMVg+zHs/PsQXwjwBxiQ+FpIgPkH2i7vdnKe74NJnvrrwQj5zJDy+3TcHPqktT7u59Km+1R6EvJsFjj0jxwq/ZCpfvg6w2j4qvPO9jLhMvmy8gL5mugY/VR+KPhhTmr78FkK+AoNbPo4mCz47vAA+plTJvY93eT3H4K0+MbTUPb0oGj6RRlc91FS1vikhTb9Gb8o9s0ugPOpSOr412UY+4ldSviJbp76klbE9BBR2PgOo1b4zzJO9EkU8PkRLY75AGaA+tPgMO51zyb73eJI+0RgdvppOPT3VpMG+vUgHPTdTvT78+R6+BFrPPEiriT59y0M/lxoQvuh95j0qyoo+O7g3vbWaIjxJEdk9Se/8PhaYa775Fve+C5MjPl/46L2813O+5s6DPgV9kT4F+gU+LpW2vEXGx75UCyO+nrW8PWjKgj0AGte9JLLZvc02j75ZR4i+NYPEvYuXh75HeTi/lZlNvoLyEr58Yp4+Jid6PjHA2r65Qag+FSDqPszhhj7z9j2/vs23PmluCL3qOuA8KdZWPgDeZD78HaO+ynyiPsaGCzuzCeE9M56Rvfiau75d3FU+1hSHvqdiob4AsvE9j/zIPv0DBL9lwpE+bS5qPu1WG7+nH9k+EpmDPjgYpj185eY+UXTzPm0+Kr/qMKu9pJ+LvrY/0D7DycC98CpKPtP7Vb5kU4++t6IKP11G9T14JtO9/8V+vI1jDj6P0wM/N/SEvfgh6z7gacM8cGp1vprk4L03JTy9NVgBPpYnpD6yG96+9YYxPPgfBr9B88C+Jy4hv2Wc471SujM9vudrvc2NQL5WxP++PoC2Pv5okj6Ae3M+7NpHvtfbsD7Vt/g91ukkPUK3Qr6fIU4/NLvCPbdTv76SLxU+a/PvOV955T4mNAs/x9iDvughXjyuSSQ9X+EWvcGqmzy3Jho/TJcjPtkCQL1Z0q0+AHEuPzXSxr4MS1w+P5qdvgH1aD5pe9U+ywLzveu7ZT4mit++G+UKv6p7lT55FnE9gXTxPovOnz5IABi9iKXAPZR3QT3ypos+/JIVv5qzoD4AGSK8ODOoPpOOXr3V9Ia+X574PNy5Zz1p2AI/KsqPPhTpV71yWog7QZ3hvfdADr1fxli8SKYFPViXJD5oBzc+SRi0uplo/77hOre+7BTtvVQ+jj4hjB4+7xmHvJ6CBb7uuXg+r6CAPo6HRb3DGCE+Hyb+u+I9FT6O4u4+RH6QvnzSuzvFZJW+4/gwP5ybozt58h8+mK4IvsJPB79JPra+got3vqVmPz6EIC8+dMUVvk3G5T73JjG+kBoSvyFnFr5GhJY9MYotP8AKqLydlrS64RmcPhPHfz4rD8u+32VmvdkH370jUKm+wA2hvrrZrb6nE0m+pQc8Prdynr7ooGs+XXhUvmcO47tceyu+35ECv9A1tr7WJi2+EiEFPsZEwL1bGgA/IcVdvrNIsT7aeME+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/0/bias":
    shape: [28]
    dtype: float32
    data: !!binary "2uLjvf8NtT2j8Da+f8eLPuecib5jy6E85qUmviMRob6Z9S8+gztUvhtBcT7ixgw+2yzpvZDI2L0v+TA+K5ZivgNjXjzclbM+o/ntPStcj74AzEC+guOQPUhqkj2XuQG+BCOVPZIsI77NnIE9IracPg=="
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/3/kernel":
    shape: [28, 12]
    dtype: float32
    data: !!binary "CedLPVSL5T4hSKs96K2DPu5Qkj4VYUw9809FPni2ED5Ddsu+v6U2vh3Zlz4FHtc+LWe/va9hoLxEde8+YnLtPR1EXbxc5z49OEM0vp9OnD1bagS+LZwUvlHptD4nJZi9lcIMPuj/H70XrYA9X5EJO/9qHL4nBD09BqwYvesNvT0uUSU9uQCcvfB4Ob6CGqA+gFZEvgvS+rzVbJU+YPDFPd94E71bj0Y+OftLPqOR+Dw6q7A9TgpNPnMnRLt8LzG+wy5SPsQrxb6xvEo9C+RlvgIQPr4v9By+sx5yvvm2ED72aeY9oOhePS6HG77ORpG+sAtIPmM2ET76jAs+mRVFvdA7pD2PWJQ+OM9UvaL7Yb4txsS9bW5kvogSVL6VUU4+/3Bqvg4rrLy5vsi8//W4vL9z7L0tDIa+eBv9PIGLAT5/K4S+DSUCPihzkb4Oxmw9aY8Kvtg8lz5uYW4+4R34PXi1zr6sYjK+pC1lPiQjWT47BNg+dzU2PinWcD6viO08VzYAPg95lT5SVaK94i0MvDZSDz7RjNi9Px1ePjQJhb6IflK9it+lvm7GALxd/Gc+OiSVPYDdj70wzJy9pFrcPhuclz0yv8a9JYcNviHHhL6VagE+IayaPWa/hj0H9yG+VSrOvAA2Er6c/509hnyEvtb0rD03p0m+gCcmvYkzgzw9OvO7r2GTPgiLwzwCP4K9jJSePfi0g7uHxag+nvjKPcPikzoMKgM+E91RvrUb+b1UO7699OrbvsVYdL7Z6vo9p+fjPcShLD0uE427pUPXPcS7JT6zPOk8xPsHvbHXsz3vsEq+wHNEPpO7Azz5GEA+ZZ4gvnKNRD4zayY8z/sRvr3UPz4ca6098td6Pbj1gb4QNL+8AM3GPHh8r745xnO+XsxgvhltZj6kpKK9glipvrOKnj76AZs8c49evhNmib216Ri96mmzumSgezxGHRW+Jhmovc4wTL4h6Zy901O5PGAVBj1ZOZU+szZSvp7V9Ty94Lc+hOmzPvqJ7b69YmK9YNh7PrNDLb5QwA86kUc1O/0dXL17WT0+Br6gvYv6hD4lcEu+LOAxPn8BcT75+L09FQSMvowiRz5tPLa+cs6YvgeO/D0vqJs+RBtVPrgxwb6spPe+dXHpPfRPar4/Z2c+dz01PUGr6T1DkY++j77Lvf/sjz6sXiU+HVUFvadjrb7+O4S9Y2OwvrvZ0by/QuG8CEwYvv2nlT4ssx4+d4OVvpOzrT38Mg0+2S9nPS1zZrxz32a9lJx1vpjByD2bZ0u+mQaSPrkJGb6YXVa8f1ayPiCiZb4CVgQ+ZUMmPgWhKD45zIs+CZgmu7CCYT5O6/o9pkk5vtjVgb2msCU97o5VPiZvoL04NQA+hI+0Pn04ST011t++xZD6vU+wST6gNos9IMmwPrQ1MLwgQ4+95IyYu6PwKDxjhDU+uqmBvByFz70yftU+hhChPc6yGT2FHkY8T5qmPvdy0z1jMe29k02LveB/Dj4kQcm+v2KUvpD2SL6/UOg91Xkdu+pZQr7LElQ+sbpLvXRdET2eP9w9PNNbvKnEzj6KXoo+u0AJPokBOzveRAi+LXIxvhehtr1eWn++ljJ7Ph8pYz2hWI++8SywPdG3Cb4D9oc+DTTzPQjeyj3oAIq+VWYTvX9dIz7S0K6+IIETPoBmQT67eVo+NNP6PY97X77UnCW++MGkPli9Gr3LLmM+B34AvUWP7z3xS5k9ac6xPjExrbxuS6u+53aCPPNUozrnFcS98IRUPk2CCj4G2eM8+INKPuQDpr67g749"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/pos_ffn/ffn/3/bias":
    shape: [12]
    dtype: float32
    data: !!binary "DfLXPLNIMb4lkgW+LyZvPoq2lj5lyCY+pR1gPgH0xD7ywS+99S/Wvf1JSL6DzK29"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm1/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "b2ooP43Yez+2GFI/pKgQP5tRYT8RSV8/ms8/P83MzD4nw9s+mzhbP0YiLT8XyS4/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm1/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "xexIvOsWK74vw7K+RzSKvXvZDL7Uk6y9e6iBvh8LWb02whY9z0n1vcpg5LxApCY+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm2/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "BjdQP7afSj+Dr4Y/zczMPi0VMj+GQ3s/xixcPziOOz/p3FI/ax0pP238IT8cUTg/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/0/norm2/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "1b2tvRv5lD2Fp2m+6WEQPoiy5ryQbM49owMZPtevi7yjjZk9Es94uwh45D7xXDO+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/query/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "yI4Gv45rJL5ENBi9nFC7vsC9pryxlFc+OG2hO1jEn70nTwY+qGi8Poe+AT8Nxh8+QsuxvkhUBD78vwm+pJHiPuPj375naQa/S5iBvitL5z07aTC+DPvgvpW2RD63qnq+CGLzvXCI1r3gaPs+NAZZPl2nqD41XPA8bZOuPupreL2yl7g9RB3BPgOnrr2dpeI9PzsTvs5ydj4ppti+8k1mu7vRNL5CPMU8Pg02vg7/KL5MAJa+1L0tvwo1BD8RKFA9XcCJvEXvar53cgK9Fwcnvp9v+b6AIsY+0UWJvYDOUj6zJ3k8DAeGvsF04z2/ZIy9qubwPjS32b6Be6E+I3FEPsW30D2aWIi+uvMjvkc1RD6H8CK+H4TrPgn46DxkGh6+qJKJPo/4Cz9gES2+T1P0vAvF2T32sNu97Oy3vYAhnb3zILE+rgmnvSBGeD7k3dc8MwGxPswnOD3J0+w+keKJPi3t2z6zxIU9z3rCPSjSPj5pK389NYLkvX0CxL6k2iQ+4G1UPpBZTj6GdWO+l0JyPrLYEL5xHh0/RLzjPp6TND5j7UU+UXAVPkmWJj40aVw+hmR+vhYSYT6vvSk/GgQTvjORjD5+O8m9i1vqvioasb6CB1S+VvqLvdj+U75ly94+68MpPjURvr1I24m9mPf/PajZC79foVw+rupsvsNkGLx8PiQ9S7L2PoKHaLxUw4Y+sJ4Fv0qrsb32yPM9XR1UPm/jDj1qoYk9BtqGPvFsz72fuzC/2xkRvJdqhT7EDwy/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/key/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "1ZN5PiCOAz8pq6u+sZuQPE4d3L4Ks/c9Hs2AulyYG75qYQo8wVR1vKar3D77rw6+FZmcvunpQb5QAwi/C5arPrRyjL7MIb68iAugPoDxYD6VrIw9tdojPRPREz0lvRA/eNsfPnXhrb2gVus9Lm7LviacZz31XWc+DBcEv7VdlD6gH9M9skJeuzZ6E767TxY+Pjervbr4Fby/thQ+FQHavJYQlT7OhDi9e0KxPNhIGD90KIk+zUvAPeWolr7J2Gu+NbDGvjPLGT4ee5u+2Re5PhmllL7F/z2+Rz+Cvt+gCb1Y69++cPG/PW9pbj0d3pE98TckPjQVTr3WD1a+qAvnOQ4m4D4gbl8+/RyfPcDkMj5bDZ09TGP1vo4EBD5PICi/zWjHPWnlSr1V2MY9IMFZvkvavDz+1QC/LI+LPsrEsL2u3jE9ZH/KPrnL4b0rHem8hfqrPhsDwb2tytA+rRpXvRczV77CZ/c9woXVvd0ZKb6RC2c9v2KePrxq4L53CPq+mIDHPbaox77AgLA+AEoWunzhkD5GO56+Dwe7viuN+j10mPw9AZNEPfLN/z3EyA0/hHcBvoA8rD4adgs/iWrwvYlP6ryiGO+8wNOWPG75mL5K4Ca+uB9mPvSgBz43YHi9tHmgPs/dzL6Kw4Q+cegLPrWgQ75QYLI9CZ87PrKVPL6nIB29TvMSPt4ZH75aQoK+iAONPYgMmr6zEIc+BoIbvuq3Er9E8E0+rYgnvqkgpT55SLW7PpSwvi2J6z6/p44+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/value/kernel":
    shape: [12, 3, 4]
    dtype: float32
    data: !!binary "nbp2PrlTFj6whAW+CneMvvqhij6kmqu+cFVHPpSaBj714Us+xZuGvi/fB75b5yq+XGEKvrnY0b6bP4w+tkacvpp60jyx996+2iMjPZ/yYzzPt5+5MqyUvjk8Cb6f7Yk+7NjiuyLsQb70avc8NgLUvoobMr8WsoK+YQlPPy7IRL5BgpM+ttOOvuGDqr45Dag+O7LjvWnUHL7l5gk+d4Fnvl2iGD6F2Rw+J5HHPlEQ/j0ekoQ+uCePvTQLZLy8ySW+IpsKvuyN4D2wk72+Vv6wPlLEEL0r7OA8p40hP4HLaz3dr2K8NRJOPqk0gr5tF6C+bHYvvSk5HT5Xgme9G8zjPb6bz732ery+IfiUvj8ECr3GCV49oHENPmfvSb4bGzI/jpIQPqlJzL4+YLm+Fr8MPaCwob5j9DI9I2oCPh8kuz5FBJQ+hvywvkoQlL1CsyW+YmdTPqzeUj5h4449CA4UP8IFN77Ida6+5iinvDx/eL4d7Yy+m8FDvl/eCD5AiUG/jEiqvjbiyj6YJNW9j23ovR4C8j2nRa6+BLEDvrU5UT4xJIs+xH0HP1uRXb5iUXk9Rw6evR2cnb7Ww98+pMKhvbE6mLzz5DM/st1UOj4wXj5a+ww+ABqIPXfSIz47/4I7R54yPr48ab3VeBA/XWLavVPOf72CCBi//QmzvWu/u76FFyU+00qwPJwssbzC/S28hUYCPkuBsz0fDkY9xXjrvTw3Lb0/+04+frScPjfOqL4waHU6wHWuPSt9ML96P78+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/query/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "75KlvZNhJD9Gyhe+KHNlvr8gZb4k0ZI978y4PZVQE74lnfi9kLfsvVrx1TwviJw+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/key/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "c3+RPkXqzj1fckG5L66gO4MvwL0tVH+9BOKIvg/ekj16sZ+97qAsPojWOr4rhNU9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/value/bias":
    shape: [3, 4]
    dtype: float32
    data: !!binary "phCKvuNryL79SA2+j5ogvjg6mj0KjtW6qprNPZ6NDT2PzvM7qCaBvStipT57+2M9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/attention_output/kernel":
    shape: [3, 4, 12]
    dtype: float32
    data: !!binary "fRICvqrX5j7+q/k+BcxvvmnmFT4Uvsi+4vDXvmptOr/JTz++W2IGP0TZxr4k32I+xrXmPWLdHr6Rr0I+vTmGPsTJu72vJYc9LR36PZkaMj3b/g2+j011uwLIOD6fBe08BlcnvmSuTL78EPg+ai16Ps6oAj6llVO9cAGWPntUoD00L2k9cC8RvynIHTyhaTs9YNvAvrMUVj6vl22830vqPhetGb/BAJS9YT2Ouw4pqT0FIJU+/WNQPn25Ab4R0KK712LDvuDufj1nNf899gsGPRzCfD5dBUe+SEG8Ptrhib0rIcE+lb4mPlHHab79Tzm+0CK8vUsQYT6lJuE+hVLAPuX2gD46tlm+VKMkv7kiCL0+alS9gYBWPu+2rj5Azp0+2J8SvvvQAT9tPA6/nopPvpPavr6tF3e+r3Ysv/DLkb7vuPo7oKKZPSnjlr6lKNM+NnaYPgc3qTwowq2+ruw5P9X3lj578pK9cmyBPrmRRb5JLka8Jh+xvojZND4AUYy+9058ulOWlD7zysm9gOFvvk70nj47qcc9q+mNPr4Pkz5XzEi9MuM0vrtQnT0I6RE+tXXPvjsUGb5oR9k9cNa+viT9n76H/0++4QkmvpEqYL2S/ac8Gi/FPrSc7L6jTrs+lCr/PERDLT2fkp6+vedRPoEjbj6IBam8rPx0vmM7sb2wJo2+eWnpPo6aCj8ewxW+D65WvlwbTj2pXok9x/cGPymndb5mo2K+M5bOvpd6rD4aMig+/t4CvwG7hT7CSQY/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/self_att/att/attention_output/bias":
    shape: [12]
    dtype: float32
    data: !!binary "GvSNPM2Bbr5zFFe99DhGvjuXir6FtrC9KIkKverWLr4Fzmc9VYfqvXGihTyqYOS9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/0/kernel":
    shape: [12, 28]
    dtype: float32
    data: !!binary "Xt+/Ork+Or4z2Yc+i/agPmGAdj4TlZQ9QaVfOw4gbj6bRz++VZZevqO50D3uS6o+bT7YvaGIAL74Twk+kn5AvnSrBr9TbDc+DFM3v9dc2j70n7q+uNEOv8iuhr5N00a+F7l7PbxRzT09JwK9sLmFPpI7RT57qde9t02yPqylOz4IgiW+SsJFvuVjdTz8Ha89QnNbPeWf5j5kK6K94KifvYcXxr4RyZ095RfNPi+8W76BrKQ9/+aTPSmA1D5ou6++xVHsPIHTZb1KACO/CRElPqpInz6yFAw+EWgtPoPhvb7TPyi+ZwHwPcC5Uz0Lj18++PjjvgvHJj69egI/7R1zvhiqBb+AEfs9i08kvjEg7j6r5s++SYeGvklVBr62DiY9YFMTvySJsr2a48q+91UsvxEigD1gxE4+XuZdPsALDT9SfNw9pv1OPYxfBT/GsYM+u30ivzCtpD0vsrg8I/EVv0sYfL1q2pc+gZFpPnjrLz7Btcq9JhAVP+y73T0KPpi+qC9UPqJOvr04YSg+/iA6PRMEa75YU5u9exdTveXU0jweyu0+BSonvkdhnT3Tv5y7NfDgvWwK1D1A0ha+usROPsMe0j5m7xs+1XjjPii2Gz3Qlac9Vrjmvlh1Tj6NA5q+HJ9iPvQv9D3xD6w+YIVnvrusmr4yhoW+GJjSPuLW0D5s6lQ+8KXpveUnCj+n5na/WjmGvlqaMb+VV8A+KCkDvTKK1bs9jpU+Bnj2vgpJ6j09/G++wQ6xPot3Hr7+PZ4+k0IGPtGHSL5JvhS+RQ2ePvHkOzxgSum9Y9htvhTRejwY044+XY2ovoesHr5iWT6+BpqZPkBHFT4S/XM9UkCTPgLKBD9fNlQ8MS+CvaoruL5+n2S+THWqPmYVm7xQ2+S+nMshviRnljx+wYc+orGjvsQynz1nlIg+1/SUvelWOb5cDau+gpLDPPBYxj40bRk9uIe2vs+Btj0uyTe+6TCEv6M0ej7JYHQ+BT1DPvI5Qb7sUS2+MUobP9Z38j3m5hI/+oQFv5xcxz0/fIq+1oHJPPhVYrzIYKc9DCv9vUFRv72ESag+5y7LPlI6oj53P7o96sUUPoI6Ij6aMUm+muLxvLhpxj72TYK+TnGuPqVRyTylXbg9GU7yPqoHAz9pK/c+pX22vvnQF769wn+9dmt4PnEIvb45m6Y9nIrePPl5t76IaOQ9PkYsvQ724r09qBO+Ot2NPumHwT3JVQW7ByXYu21K6z7Bk4a+uUKQPtPaEb817q++9Oa4vk1xoz58X58+jyoLvmygXL7ao0y9ulTzvQNmvr5QcNa9cVcZvg+bKj4Misu+/AM0PWZf8b3iOxW+av29Ph5wXT7dL06+T9kdvyuuJz7QoX2+SecBvhk1lj6+ppg9JyNNPjh6xb70mWQ9nNfpPdVrHj798/W9b+ezPlu8lT12yb8+ZNTlvPUKcj6MOIU7NDbPPQqV2D1gNzi+Pe2fvkRrwzxQUqi+3MLcvS9qbL3StDc936fRu+n5mj2hrxi+NiZfvgVoCr8RSzw+dQbYvYzzuD4wvSQ/rW6mPWNw+j0wUVq+d9APvX5AdT4gzVS987mfvpFb2b26vli+Gk39vkhQvL7pMhY9RIRpPfLv777rDG6+la0jvX7GUj6j+he/juAGPnzZ6T0hN98+zYSPvlrAXTsvx6M8wZP9vQ4KPr7WpBA//o2MvUOZED56/mi+SobxvM4JJL9HdAk+mBHjPiW9iD5tMGq+FXunPONRpT7BM848lLeDPqN25D6aDc8+q2ypPYYdHL+YvkU+"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/0/bias":
    shape: [28]
    dtype: float32
    data: !!binary "TUf+vcu+iz49ZgC+WeEaPgLchL0Vpeu+7d8zvdF6Ej7s+7G+T+b9vVj7cz5XZWQ8q7uvPuLDTT4YwRU+2bOpvnXky74ddDi+fzAdPj3OGb4uQou9upFjPucv2r0zFwS6oJStvUN8zzqXZZ8+nZ+qPg=="
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/3/kernel":
    shape: [28, 12]
    dtype: float32
    data: !!binary "kkGqvShiOzx7lni9hF7gPfag7D1CX4S+u7KIvucxAb6Oooy+LS5QvtqnQb5kXG++QO0LPk/fL7v+Eyk8Ld7tPU7Ewb2CgVA+uR1APQj7PT5gXc++TqZWPjMglr6pVQk+0baBPu3QWT287Rs+HPGuvrbwQz2cXYy80Yp/vchYyr2331q9+rSYvqcKEb5lils+LzeqPZk4aD5ZrW4+nFHTO0q3Yz5cwxE+jBHFvfYYc70AGZa8QyRNvtpJhj0aoes7VFyDvPuShL0aHgS/mphIPgjJwz0Wc+E9DPRCPpWrJr63ePm9oAKIPojfgj6TZRg+w9oFvEMFTDzUOQC/hO1xvaGShr0zuj29rqG+vr7bOT6VALu+R6nsPf3Gfz4zjDw9QBcpPbhxyj2RBFu9NRm/vEkhRb6zZhq+hHjxPdbdOr2F4jK91E8HPm8m2r090U077tTBPElxK7067Iw9ej1OOwIRVbxukXa++hZ+vVPyaj6y1qI7WoQFPmNbBD0hxN09sz4IPA0kMj7M/pu9OIg9va0ALL4I6OW98MQNvZO6vT2iydc+rc6ZveMAlT22lDQ98D4Yvs+pZL70CG+92j/FvfQ0fz3BwhQ+8ZnBPhz/jD1j6789k92TPrZJUT47dwo+Y5+bPd1qML4QkeO+Ahh0vcVsGDtfYjS+74HkPL1yqzyvL+6+dGkKvpgm4rzBeTy+vJ+FPVakLL1jIEK8/5aIPmwIgD3Upaw9oP+AvThb1j4EUo67aPg8Ps/1+z0d74W+GXCUPtgyZ71UtIQ+UbObvlM5kT0ig2c+z1CXvemM1jxVQYI+ksSmvdoVS73erE4+B3/KPG+G3z0fy9s9TNGPPuHgPj4Q75k9i1kNviO7Eb+Gbns+1JJUPI7I9DyYuuy9s7idPjDDRTuSFiU+IyHNvYfMGz1moW49ezrzvKxyUDwint+9LrqIPP1S1T1pEDw+W9wevGnXSbyRcVC+j7qjveicPL1rjEU+obE5PPYblz4D5Yg+2OhnvqC72r2TT4k8IDROPH3v776LsCE+Wua9uv27Ej414aS8yzX1vZQIdr6CP6K+U4gHPlSQ0z25vge+NsfQvdmA+T2H7lM+GbzKvWLhEr2cSCA9nIwOPsqv3z3MMQo9ZhAtPQoMCb6ZO+w9df0EvR9Ih767tEs9avMDPrhDrL2Z9sg9lizKPZZ4Az1jc989tgxxPmoLnL1+X30+tA4cPqpjKr4VP4C9PoMxPAHF/r0aAws9uOHvPCzZlT5VSQO+44swvmdOJT6JBv+9LpWvvemrvj5jSjm+SrmcPES7mz492TW+s+vyO5VyYb11YMw9xLiGPWQ/Vz66DiM9m60iPWfbMb29IH88Bj0Dvk/Mjj1n+u++8xzlPdvN1z21IYM+HHvavZjRBr3AQ7E+DYUAPqzfJD1TggK++pABvrGkS72iHoI9juZqvu3Xhz63/qm8ejObvmLQM70UNBm+p+C5vGmnGTzJq78+NXDXvRbBhb1HFR89ZfFQvu+nWb6dHek9E3glvse6Cr2Vd/K+ri7TvU0xCj6w+xc+jvbrPSoVJz7dRgO/7OTYPagdiz33qyi+So1DPghULL4YNWA+fsGSvv79TD7MnPe931kEPuzLhrzbfwm+2wHrPWFAUD5GBBy9PMntve/hqr28YpI+qwjLvdegyT2yPIc+EwhkvvPnvDwQeJA+9CdFvrWGFr7gmak8H2lbPa6VrL6lfEK8LxyivYsbvr1DTfA8nhyZvgTaiT1Dv9O9SgGFPfW2gbzcxnI+dYdAvt8yET7LuTS9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/pos_ffn/ffn/3/bias":
    shape: [12]
    dtype: float32
    data: !!binary "k6QbvtLcUb31sCC+xZpCPeQ9L70HQgU+CMHvPUdAgT1siAg+qMffvv0p2z2jFtm9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm1/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "wCoXPxGVTT+K+l8/wo5oP2ZWVj+WQVU/h0Y5PzvJOj/6+Dw/qlJ/P3n7VT+KwX0/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm1/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "6MUZPJtm0r5uMQ8+8syJvc/iwb2YOHA+y4GkPhzRoLvdt7o9S9NYPmOf1T4wE+E9"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm2/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "lB0+P5xKAD9AZDs/pfk8P5oJDD8Dmy4/pIQyP2Z/Qz8lx3Y/LIlAP7Ugaj8/Oy4/"
  "masknet/dual_mdl/0/intra_mdl/mdl/layers/1/norm2/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "1eJCvus/9LzrecC753iVvViYM76ng4i+WPW1vnluubtKpou+pWH9PdI9EL7mPji+"
  "masknet/dual_mdl/0/intra_mdl/mdl/norm/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "CzpGP69H1z7HiXQ/amBmPx0gZT8hKE8/iiRnPxPhUj8QVIY/MmOJPzXJQj9AeR8/"
  "masknet/dual_mdl/0/intra_mdl/mdl/norm/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "iudnPQXKZj2zeGY+WqU6vgCKBrzZesQ9R/Y1PeWiI77GBqA8pRmBPrBkbD1wM+o+"
  "masknet/dual_mdl/0/intra_mdl/pos_enc/pe":
    shape: [1, 100, 12]
    dtype: float32
    data: !!binary "AAAAAAAAgD8AAAAAAACAPwAAAAAAAIA/AAAAAAAAgD8AAAAAAACAPwAAAAAAAIA/pGpXP0FRCj9S6Vo+6xR6Px4NPj1quX8/V9YjPLn8fz9kMQ072f9/P1xa8zn+/38/t8doPzMR1b6+2dU+uZloP7fYvT3R5X4/PtSjPOXyfz9OMY07ZP9/P1taczr5/38/w4EQPiZwfb/ILRo/Vl1MPxchDj6ohX0/H7n1PIPifz+/ydM7ov5/P8KDtjrw/38/z71BvzBVJ7++TUI/+a0mP3MHPT6ymXs/28sjPZTLfz/4MA08kf1/P1Ra8zrj/38/EHx1vyw8kT7PcWE/Y5PyPpOFaz7/Ink/9LZMPRmufz/mfDA8M/x/P3EYGDvT/38/jA+PvrjNdT9jKXY/j5OMPunAjD7pInY/0Zx1PRKKfz+dyFM8hvp/P7eDNju//38/RjAoP73/QD9Bf38/I0+APWpxoz4Ym3I/Mj6PPYFffz8VFHc8jPh/P/juVDuo/38/lUZ9P/b9FL7pBH0/Wc8bvsvHuT6AjW4/UKqjPWUufz+hL408RPZ/PzhaczuM/38/MgHTPtU/ab+v124/AUm4vrq3zz5c/Gk/PhK4PcL2fj8M1Z48rvN/P7riiDtu/38/+EQLv2TNVr9hn1U/ghINvx415T4w6mQ/dnXMPZi4fj9HerA8yvB/P1YYmDtL/38/XP9/v3IFkTuDhjI/tno3vx00+j7JWV8/ctPgPehzfj9MH8I8me1/P/BNpzsl/38/2FwJv9AGWD+FLAc/I2dZv5FUBz84Tlk/rCv1PbUofj8WxNM8Gep/P4iDtjv8/n8/IiDXPm9OaD8LJas+REZxv3REET/SylI/0L4EPgDXfT+gaOU8TOZ/Px25xTvP/n8/cph9P9cEDD6cDgA+hv19vzzkGj8w00s/ZOQOPsx+fT/kDPc8MeJ/P6/u1Due/n8/RHkmP+h6Qr9eMbi9aPZ+v5ouJD8oa0Q/TwYZPhogfT9uWAQ9yN1/Pz4k5Dtp/n8/EGiTviwpdb/o/pm+aCV0v28eLT/Qljw/UCQjPu26fD9DKg09Edl/P8pZ8zsx/n8/JR52vzbijL6w0v6+jgpev82uNT96WjQ/Iz4tPklPfD/s+xU9DdR/P6lHATz2/X8/s0BAv4QKKT8i7yu/fas9v/vaPT+vuis/h1M3Pi7dez9nzR49us5/P2ziCDy2/X8/aXkZPr8bfT/OgVC/YIcUv3ieRT8yvCI/OmRBPqFkez+znic9Gsl/Pyx9EDx0/X8/yLZpPyLw0D51cGu/bgrJvvz0TD/3Yxk/+G9LPqXlej/LbzA9LMN/P+sXGDwt/X8/EC9WP/w3DL9TfHu/2XQ/vnraUz8ntw8/g3ZVPjxgej+tQDk98Lx/P6eyHzzj/H8/FQURvG/9f79153+/3CrgPCVLWj8XuwU/lndfPmrUeT9YEUI9ZrZ/P2FNJzyV/H8/5qFYv79nCL+QfXi/5DN2PnFDYD+P6vY+8HJpPjRCeT/H4Uo9j69/PxnoLjxE/H8//NNnv/4t2T5llmW/DoDiPhHAZT/M1uE+UWhzPpupeD/4sVM9aah/P8+CNjzv+38/OIcHvni/fT+xEUi/nrYfPwC+aj98Rsw+d1d9PqUKeD/qgVw99qB/P4EdPjyW+38/CDdDP4GcJT/ZTCG/v8pGP346bz+HRbY+EKCDPlZldz+YUWU9Npl/PzG4RTw6+38/DtV0PziTlb6UJea+161kPw8zcz8T4J8+BZGIPrG5dj8AIW49J5F/P95STTzb+n8/KrSKPldtdr+EGn6+LP53P4Wldj9yIok+fX6NPrsHdj8g8HY9y4h/P4jtVDx3+n8/6eMpv7OAP7+dqBC9Htd/P/mPeT9kMmQ+VGiSPnlPdT/1vn89IYB/PzCIXDwQ+n8/pO98vxj0HT5Gcjc+yNt7P87wez8OojU+bE6XPu+QdD+9RoQ9KXd/P9QiZDym+X8/Bt7Ovo4saj+aScU+UDtsP7XGfT+XrQY+pTCcPiLMcz/ZrYg95G1/P3W9azw3+X8/TSoNP6mPVT923RI/qK5RP6wQfz+o3a493g6hPhgBcz/LFI09UWR/PxNYczzF+H8/Ofp/P7eGWby8Szw/FXAtP/vNfz9o/x899+ilPtUvcj+Re5E9cFp/P63yejxQ+H8/93EHP+c7Wb83BV0/niwBPzz+fz/QpPC70r6qPl9YcT8s4pU9QVB/P6FGgTzX938/wjrbvl9YZ7+WhnM/TeCdPlKhfz8lGFy9TZCvPrt6cD+ZSJo9xUV/P+sThTxa938/OOV9v+oIA75xxX4/lGrIPXG3fj8p0cy9SV20Pu+Wbz/Wrp49/Dp/PzPhiDza9n8/6r4kvy3yQz+tPH4/SfDvvRtBfT+nkhW+qSW5PgGtbj/lFKM95C9/P3mujDxW9n8/n72XPrV/dD+c8nE/xkynvh0/ez83akS+Sum9Pve8bT/Aeqc9fyR/P7x7kDzO9X8/S7t2P2yFiD61eFo/m3AFv5SyeD9/1XK+DqjCPtfGbD9p4Ks9zBh/P/5IlDxD9X8/vL8+P3S8Kr/j5Dg/Tw8xv+acdT9wXZC+12HHPqfKaz/fRbA9zAx/Pz0WmDy09H8/+20ivkTCfL+GxA4/SH5Uv8j/cT+AAKe+hhbMPm7Iaj8eq7Q9fgB/P3vjmzwi9H8/KKFqv+DKzL6MFLw+DhpuvzfdbT99R72++sXQPjLAaT8mELk94/N+P7awnzyM838/MO9Uv+gbDj+i2yM+hLN8v3w3aT8aJtO+FnDVPvuxaD/2dL09+uZ+P+99ozzy8n8/oQORPLv1fz9fFWC92p1/vyURZD9HkOi+vRTaPs6dZz+M2cE9w9l+PyZLpzxV8n8/0NRZP4F7Bj+dp4i+kLZ2vwxtXj8zev2+zbPePrSDZj/nPcY9P8x+P1oYqzy08X8/mttmP25G3b4G++6+B2div0pOWD8v7Ai/Kk3jPrJjZT8Hoso9br5+P4zlrjwQ8X8/6BP9PbIJfr/QICW/tJ9Dv0K4UT/AzxK/tuDnPtI9ZD/oBc89T7B+P7uysjxo8H8/VqxEv4DgI7+dIUu/08wbv5SuSj9dYhy/Um7sPhkSYz+KadM94qF+P+h/tjy8738/Iil0v0TnmT4Jvme/novZviA1Qz/AniW/4PXwPpHgYT/tzNc9KJN+PxJNujwN738//1WGvgQIdz9qo3m/Kt1ivgpQOz/Lfy6/RHf1PkCpYD8NMNw9IYR+Pzsavjxa7n8/JJQrP9H9PT/t/X+/3VwCvKkDMz+dADe/XvL5Pi9sXz/rkuA9zHR+P1/nwTyj7X8/oJN8Pw7nJr5egnq///FSPo9UKj+IHD+/Emf+PmYpXj+E9eQ9KmV+P4K0xTzp7H8/tLbKPpUUa7+hcWm/dyTSPopHIT8Oz0a/omoBP+3gXD/XV+k9OlV+P6GByTws7H8/zQwPv6ZNVL/AlU2/OowYP5XhFz/yE06/ap4DP8ySWz/lue09/UR+P71OzTxq638/9O9/vyxDtTxsOCi/o/hAP90nDj8151S/1c4FPww/Wj+pG/I9czR+P9cb0Tyl6n8/XoQFv6JsWj/gJ/a+7HhgP8QfBD8PRVu/0vsHP7blWD8jffY9myN+P+7o1Dzd6X8//VDfPqxdZj9CfZC+OJh1P6Cd8z7/KWG/UyUKP9OGVz9T3vo9dhJ+PwK22DwQ6X8/5yx+P7cU9D2DkZC9hFx/P1p13j7Gkma/TEsMP2siVj82P/89BAF+PxKD3DxB6H8/QwEjP4NlRb+ZwBM+M1J9P27SyD5nfGu/rW0OP4e4VD/mzwE+RO99PyBQ4Dxt538/IxCcvlbRc7+JerQ+bpFvP77Asj4u5G+/aIwQPzJJUz8JAAQ+ON19Pyod5DyW5n8/f1N3v+YlhL41Xgs/Bb1WP4NMnD6rx3O/cacSP3TUUT8FMAY+3sp9PzLq5zy85X8/8jo9v/dqLD+QDTY/0vozPxiChT66JHe/uL4UP1daUD/XXwg+N7h9Pza36zzd5H8/S18rPrhjfD8IUlg/ReYIPwzcXD6B+Xm/MdIWP+TaTj9/jwo+QqV9PzeE7zz7438/1IZrP4OhyD4AlnA/mfquPi06Lj5wRHy/zeEYPyZWTT//vgw+AZJ9PzNR8zwW438/C6tTP/r8D79Bun0/ASMIPndw/j1CBH6/f+0aPybMSz9T7g4+cn59Py0e9zwt4n8/zoHZvOXof789I38/LfWnvSXgnz0BOH+/OfUcP+88Sj97HRE+lmp9PyTr+jxA4X8/WwNbv5CMBL9DwHQ/FBuWvpTvAT0E33+/7/geP4qoSD93TBM+bVZ9Pxa4/jxQ4H8/l95lv21a4T5MDF8/A0j7viejcLzu+H+/lPggPwEPRz9HexU+90F9P4JCAT1c338/TRTrvdVOfj8wCD8/YGsqvzoger2xhX+/GvQiP2FwRT/oqRc+NS19P/goAz1k3n8/sx1GPzUhIj/pLhY/j1FPv7/G272NhX6/c+skP7PMQz9d2Bk+JRh9P20PBT1p3X8/UXhzPzo4nr7xx8w+zKFqvycCHb4O+Xy/lN4mPwEkQj+iBhw+yAJ9P9/1Bj1q3H8/I/WBPrydd79SdEc+yhh7v0vKS74Q4Xq/b80oP1d2QD+3NB4+Hu18P07cCD1o238/7UAtvyB3PL/cAJ+8p/N/vw4ier66Pni/97cqP8DDPj+dYiA+J9d8P73CCj1i2n8/jDJ8v6zWLz5HSW6+7Ph4v/n3k75/E3W/Ip4sP0YMPT9SkCI+48B8PympDD1Y2X8/UYvGvuT3az/d1t6+O3tmv0uNqr4gYXG/4X8uP/ZPOz/VvSQ+Uqp8P5OPDj1L2H8/buwQP2EHUz/THR6/X1VJv5HEwL6mKW2/KF0wP9qOOT8m6yY+dZN8P/t1ED06138/juB/P1q//byPgEW/feAiv5GR1r5jb2i/6zUyP//INz9FGCk+S3x8P2JcEj0m1n8/GJQDP/yYW7+fwWO/NMfpvjjo6771NGO/Hgo0P27+NT8vRSs+02R8P8ZCFD0O1X8/vGLjvlpeZb/Eene/g/6CvmReAL89fV2/ttk1PzUvND/mcS0+EE18PycpFj3y038/fW9+v7US4r2gwn+/dDoxveaBCr9gS1e/paQ3P19bMj9pni8+/zR8P4gPGD3T0n8/V0Ahv+TURj8oN3y/umwvPgRZFL/NolC/4mo5P/iCMD+1yjE+oRx8P+b1GT2w0X8/hl+gPhQecz9XAm2/lIXBPlTeHb8sh0m/Xyw7Pw2mLj/M9jM+9wN8P0HcGz2J0H8/vOZ3P3KHfz4Y2FK/MTERP5oMJ79p/EG/Euk8P6nELD+sIjY+Aet7P5rCHT1fz38/XLI7PwUWLr8+7i6/6eg6P77eL7+vBjq/7qA+P9jeKj9UTjg+vdF7P/GoHz0xzn8/K000vhwAfL+47QK/VvxbP+pPOL9dqjG/6VNAP6j0KD/EeTo+Lbh7P0ePIT0AzX8/xmdsvx90xL4bv6G+0uNyP3BbQL8W7Ci/+AFCPyUGJz/8pDw+UZ57P5l1Iz3Ly38/p2JSvyjbET8Jodi9WJB+P+f8R7+l0B+/EKtDP1oTJT/6zz4+KIR7P+lbJT2Tyn8/0P0QPe3Wfz92v989tXd+PxMwT78XXRa/JU9FP1YcIz+/+kA+sml7PzdCJz1WyX8/gi1cP/eaAj+lcaM+D5tyP/7wVb+elgy/LO5GPyYhIT9IJUM+8E57P4MoKT0XyH8/99xkP+hp5b6EsgM/voZbP/E7XL+fggK/HIhIP9UhHz+WT0U+4jN7P8wOKz3Txn8/+w/ZPd6Ofr9DlS8/DEw6P3ENYr9QTfC+6hxKP3EeHT+oeUc+hxh7PxP1LD2MxX8/F4tHv6peIL/JWVM/JXQQP05iZ7/RENu+jKxLPwgXGz9+o0k+3/x6P1jbLj1CxH8/nsJyvwSGoj6TWG0/At2/Po83bL+TW8W+9zZNP6YLGT8WzUs+7OB6P5rBMD3zwn8/ViN7vn0ueD8EXnw/e+UrPo6KcL+BOa++IbxOP1n8Fj9w9k0+rMR6P9inMj2hwX8/PeouP6fsOj9PuH8/1Yg/velYdL/Otpi+/ztQPy/pFD+MH1A+H6h6PxaOND1MwH8/aMx7P8PCOL7CP3c/ULmEvoWgd7/m34G+irZRPzXSEj9nSFI+R4t6P1B0Nj3zvn8/8lvCPnjWbL+WWGM/w17rvpVfer+/glW+tStTP3m3ED8EcVQ+Im56P4daOD2WvX8/KMkSv+C8Ub947kQ/AZEjv5aUfL/Vzya+eZtUPwiZDj9gmVY+sVB6P71AOj02vH8/Bcx/vzgbIz1HaR0/qOJJv00+fr8dgu+9zAVWP/F2DD96wVg+9DJ6P+8mPD3Sun8/"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/query/kernel":
    shape: [12, 2, 6]
    dtype: float32
    data: !!binary "/DIPvgm1d72M1v4+hRD/PeuDFr4AopE+AO88PZTxKb72PMq+09Yqv/lmob3X2Re/pNLKvpk6X73Fw28+MN4DvfG2Jz09a0o9f7oLv+oAPr8dW8o9ce8fvxgwVj6sQTw+szqivWgL3j1RSB896+f0PuDHlj49V7c+FvAhvo0FBD47kfA8jzCLPi/C4jzxGQu+B26Lvj/5RT2NAHG+GNNZPmBwkL5QWWQ+8BWbvs6vHD6/Y6a+iSGkvkh/aL6sehW+o+Y7Pur2xT6Xy1y9I9+PPfbSrb6yDxa9ATmpvrjgh77vVCQ+vRepvT9U7D3xNyw992F8vqqsoD1D+9M+66dWv/GWMT4gYCE+2s/qvOZv2TwGPBI+tScoPhkPRL+yPDQ+hkWqPqvDsD4yiY0+zutZPpi9OTxldgG+yKmvPfhSj77Ji7C9snofP7aRcj3VV3o8pFmZvjvWhj72+Rq+WKNKvg1NNL82Cvy9j9a+vmEgDT6yQZU9FkqfvEP9g74dXNS9lXMCPTpCID4LhYg+iLEZvPQyoLwrcok99A2AvarmDD9151Q926uovtPZIL6+79g92xKMPlXIKz/kZQ4+h+aGvmMYs7yO3Ui9mlrIvh0qGz2KCLe+5KHlvbaZ/73BpmM+qOlgvlERZT38lCE9+LiMvqto7D7Zl1s+Rn2mvqtfrL0MYW8+TDG7vkMOyT3gwS6+kNtBvqGi6rsfQxa+0q9aPvBGuL2YHJy9nAfIPkCNLD4hUKW+K3lgPi7ciD2bvGA+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/key/kernel":
    shape: [12, 2, 6]
    dtype: float32
    data: !!binary "cONWPhYwm7x6TA48umKLvtGvszxqX6I+t3W1vUqxOb4mUSE9IdppvfQ3MD758Sw/vlKfPSBURb4pl1y+2znhvbUV6D4rqAy+3zM2PqOwGL/tQtO96ZwOv1E5tj3xbFI+N1IZPTVOtT09xve+UUdSPSDSjb5e5ky+8bCkvIkMBr8+Fz29mBeLPc2XvT4wZgq+vlCuPY6Vlr54rww/I3IFPzqWQbsBtNC++QMovyYJqr0XGh++x0davt8QnDth6/E8pa7AvQXcfr4WhB++7DwPP+DIs75fOqu8+R9Gvo1ePj4hhkE+55vXvfGYFj4OIo89trIAv83Lbz7eAWu9Cz8uPrPl9T1OMXe9Vp5Qv7Seaj67Cx6+y4abPg/4YT6wz/A9EsNDvFxDlj1BIyi+pgJjvrr2g75Enyk+5v/APlmdDTwnXH2+5q8APp1D4z4OfKq+BJ7BPXmU9j4+ZFY+3k9tP20Epr5YZww//uOYPVkxjz3T+ko+mMTTPvKRTr691lO+Ayk2Pvs8Iz9ALhQ+lN2gPpaW3j18pSG+Xp56PqUASb4+5Ak9T0Vbvrj3oLyUNqu+tHTgPdLVLL3/IOK5ihVtPgECzj5O21c91yzGu42/Uz5I8DE+bruWPhJwCD8mEhw/QcWzPJ5ZwjsX+M6+tjuwvnlsBb6/21G/gnXwPZ+Y/77256m8K+mRvbLToDxmjxs+447RPu85pL7ZyUa+LsR5PvQ30T0pjzK+MZWZvr6HRz3TLAO+zZ+CPrZR6zzlabK+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/value/kernel":
    shape: [12, 2, 6]
    dtype: float32
    data: !!binary "GNdFPmnD2T69z2U+rs8lPmZQLD5LSF0+BgABvu+WhD4ZTXw+elSVPucrhr5isZ++pi/7vZWYx77kdd27PV9DP1/gkz073my9MwTGPDNhwr3Yyf67GQlcPAniFj/iMyc+8lGjvisdGb6v4ay+kya5vfEJZb5n6F2+/TqNPjJiOL5mWDc+hTIAPjUM5L5LyWO9YMfEPrQfYb1Tuiw+4AyDPjG8ij7VhO2+bI+2voI78b7KOpu+deSOvuqVdb5Wk0k9zzjIvWXH1j2bRw4/DvwfPvLxhT1Ew8g+zaeLvuLzhb6MxpU9iZfJvXzPyz2b9qu9YDeuPrvpAj5ssB0+s7DpvhbB9rwuI4Q+37c8vn8ZDL50lzc+z0+VvS/fDT9dKHq+pJrBvuG89j4IzBo9k+0uPV48F71Gvzu+ofoOv+vfob6pleY9nv4RvfmvDb75T/i9qABBvgfEjDzPzJO+WOrHvh8/G7/FpUk+OQCRviGoPz5s2RQ/gpZcvqwSjrz324g+xhCFvcCpEz4y4dw9DJZCPqTR3z6DuhM+GQmMvtP+OT9+xO69SgltPtKTwT5f8bY+QaQqP317Ar6LKQi+JiIDPtilz72q/RW/gGZePlgTib4dzwA+nB0NvagKXT6wnDk+l2kGvtnkIb/bHTE/+kZvPlYX3z4Ht8K+cHOtPCqWAz/qRow+np15vhEhhD6cEII+EYXLO+fxSD477ju+JqeQvnfJhj3SVSK/WnbkPj9PLD+HUnM+vKAyvqIcEz4z1ze/"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/query/bias":
    shape: [2, 6]
    dtype: float32
    data: !!binary "Z5tEPneNQbwPfLw7KmPvvNMXLb4rVcQ8qqwbPUTCpr69r/g+b/0vPV7exT5PjSq+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/key/bias":
    shape: [2, 6]
    dtype: float32
    data: !!binary "TMLJvjxJiz6Qu/g9Z1tAvjyQqj0anl8+v/SWvQoWnju/Pww+IiM0Pf/DD71hCCk+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/value/bias":
    shape: [2, 6]
    dtype: float32
    data: !!binary "NTkovvcYej520Yg97lPMvuOcpr2uqhM+LRxIvvJZST1NwV+9NaHtPozABj6vJAi/"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/attention_output/kernel":
    shape: [2, 6, 12]
    dtype: float32
    data: !!binary "nnfWPoicsruQlh0/FnqJPEEWkr4OH6S+l/fRPkH7jT6EfzI+w657P60bYD5UIfa96WD4vfKSob5S2wk9FaUrPnK+nb4Lmpa+FtLvPuYDn76EQgg+/1r7u94WjD7zrSq3jX1qvUj4DT3jb2A+SK1sPS9sZz4cCUK+wdNgPu7v2b0jRrS9asjrvj81DD7Dwdg+1tfZPvwzMj5GAxw+nsifvo62tz6FjAc+KFV7vlcw8z1m+eq9B11vvp0UkD4Vuw6+9YdzPUHW0D2FFxa+EXuYvqcXRL2tKwW+nYO+PesWGj5csPM+QbabvYtAyz4nEQG/4vMZvoQnPT0CHCG7rJ0CPYRg4z1HnAK81A/Rva29qb4RJD4+MNI4PppRjT6mxo6+chIjPcaRk75MOjU+0aqdvaiaEb7UlcY+LHZCvSdcFL72ZQM+/YK+vpCMkb6aJGE+h4NFvr/bh7xvizo8KI7hPui08b0Dsry9o+zKvZESBL7CDQI+QRIKvrlkHT5uMHI/bQ47vlYNnTwcUjY+bs9QPI07+r0oT0S+XE4Wv7RtoT5keN89ApeEvoIVpz580XG+hqiAPhikk75U6R+99SyePqMxbb3HOaG+v3s/PoPz1DwljCs86yhivX5Hnj4izO698dybPpO20b7BAV49gYHLvqy9sz0ccBw/mrOOPhe6qb5DV9e+erwHvQtCDr775LK+80q0PUp33zzuwcI99JG6vUfYIL4FYDq+GGgBP12QQL5DHic+IIKMvnbwpL7KPxS+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/self_att/att/attention_output/bias":
    shape: [12]
    dtype: float32
    data: !!binary "Uvsjvgok2j7jkzg+mzlrvUPIcj4R2As9g1iKvSjc8738mZM8hO4qvtUfrr6Ku6q9"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/0/kernel":
    shape: [12, 28]
    dtype: float32
    data: !!binary "dBkSPwtBGr5dI/0+qfotvY4hpT7gWQe9IxVWvkw7u76AJPe+0FecvvFRvz5J8GS7ewkYvsXYkD5guy2+taoSvhAwLz/q0ee9dIljPgvOYz51VPG53zawvo6vcrzuwaW+I2O+PodMTz6zPGw+8elxvtdSiL5km1Y+dTnZvFwkNb64kV2+FZtmvp538r6H9CA+pY3+vi/fYj6Q/s4+2F+XvvPRmD3DWd4+iZyLPQ1OiT3/VoK+JGWfPcZ4r75LQcK9OASFPntvIj9WnsI+djkdPo/VDjy3u1y+zIaAPinuQL1TmHa+aUTJPb9Vmj4enGG9H9fMvsBEnz6ZvVu+eaLpPsih2765+Jk9lVK0vlUjwb5aew++D2fZPpuXNz4gYRU+Rl/FvpcGeT5lGZE9f2C8PWpqQL3amy0+gvgOP2zya74zuSQ+Yj0cv7h8D74AfiI+AsG+vYU7qz3VI1A+b58JP8IMAz6APf+97g7vvoepvD4/mow+ndLfu+BWGr/sfsQ+q8TlvpV57Dx0uHW+DNL/vpGI4L5banu+XUQUPwNQ6jkkm0c9lp2Mva/WUD5ft3Y+j0Qdv0fiOD47WaI+nHM5PmSvLb1I3gi++g/kveYfqD22gHW+ifwNPwN9wT1Ep9O9g3ZZPgXiEb51W1g+6Uh4vVKqBT/EOze+aM3qPdm1lL6l2/w+Bb0jPvQlhD4HWMu+F5ynvqNLIb4/3O0972hcvmxQhj4sEj28oVrtPTLaRr3AmZU+WhlOPuvoYT5T+xA/o+d7Pg5Dur6huzW+DHtivd5oAD1ybfK+WWBPPvwzXT1CP68+M2Z1vnXLmj7Jm6++vHrhPt2RML5uICg+DbtXPZuV5TxmY2e+eB7NPdVZlr47U4m+a8BsvihiHT8fcRc9P2YLPh0ZFT1tKZk8WASRvjHyBT+RkeQ93k8eP76pmT5Wqzw+xM5TvTzJ3r5E6Na+FDDaO7598D6bMAe+cKX1PT5t3z00K7e+SJlevu0SVT95IhW+d8GcPfnfuD4JnTi+CODZvpSr/b7ljp0+AJy6vmxFo770zt+92lOlPtQFYr7V+po+8uiZvpPdbjxZcJI+vBEDPhDezj5sd5m+cQk3PvVjnD2YANE+ncJpvtal9r2aw+Q+EsWDPsmGXz6pZas+Wqwtvx+gUb4QX6e8h6bPvDTUAD66svM9utonvvHhrD7W0Hq+c3gDv6uXKz0OVOC+wPX3vZqWuj43O4e+10CkviMkk71zUoM+ZA2aPhnHNT5SlYm99PHCPXkanz5RDCO/OO/UPWmlZ770eTu/i1DDPrrn+j56bec+myMjvWLlgz4AibE9EUxEPw8SUr4KFX4+rSimvqULqLwpRNM+VCqcvnwW4z6hqFO93TtLvgTukL1HnV2+awgMPoMUez7exIq+9Uq7PjokXr2MVmY+WdvOPcxFbb3y9Ve+pip9vb1t1r7LMb++GBeGvAoHIj5rkYo7Z1e5vYQh576Zxoc+T+kAP616kD6M+Zs+CPBdPuXhWz5tWLq+jt0BP7zbq7tCM5M+pYaYvu3AQz5dWso9q3eoPqL7Vb5m1sG+Q9VbvR3nZj696C6+l0b+vb78DL6AK349ahx+vnURQL3mnE8+yR7BPpYIgr7H4IY+bS2Mvt+m/TxMXE8+HROuPjHxSbvuVn495gWKPqdYs7sZN/Y+tHcIvpk+Bj+kBnw+Z5gZv7NWG74JTFi+q6Ijvtu+LL0O6vO9FiXGPo66FT4XIo+972a+PWONEj3CY1k+Ks4JPuK+2jx5mik+BwjEvTqMTT5A4Lq+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/0/bias":
    shape: [28]
    dtype: float32
    data: !!binary "eTWtPdXJa74tJP09c0OpvljKMD5fFJQ95JG3PVVx3D0PUbE+a3vkPQ8RNTzrzLY+iGNpvlcNOr7lsWK+m/EyPbuEvr1/+oe+xJqCvRlWED7Sf4c+Iu0RPktLRT7QWDw+slGGvbaoib4NFko+b6fDPg=="
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/3/kernel":
    shape: [28, 12]
    dtype: float32
    data: !!binary "y/DRPVfO4ztjETy+B+1gPTmWq737JVq+5gaNPo2Yoz3YtVS+Qe5QvkbP5Dvlj+28ZMU0Pk3be76ngpA9QEQ+viZJ6r2wbXM992xKv0/ShL4IKGM8lWxDPgB3PDwO70M+QpyqO9Ssnb6qZGU972WUPoNumrrxIga9DredPktQIL10KCO+4fuUPUw8M758lS49TtRdvVX/gL3UrVs+s5mCPmn/Hr7kcJa+YSWDPUrUe76uEju+2FI3vdxiRz6XErw97/mmvtXMIr7royu8AIgaPkN00b004929roRYvhmpSL4XkqU8XSoAviI8RL7Imke+JabQOxsAtrwRarK9zANGO7MumT6/oCg+bTGLvB4Ihz7fUQ++Cl6BvgztCbzpzIU8PsxDPB0jCj6Bxr68Yyp/PrZBvLw6owQ+6h8VvbW7jz6a/ZK9PL8TvlvxMz7rEVw76yqVPazCCj75WGk9Ac+/PaJeL76SQqe97CKQPo8Wtj40Vgo+UhuSvX667D0auHc9GJjGvkf0RT72l389ORp0vqZbtb2gP989Be1tPXVSFr0VTcS8XeuQvoArJr7PDYI+Onr8vehtaL3kgMS+n+CHvjaII76HLl+9s0GLPjZmvj1meb468OiJvNKwP77xQHs9HWx+PvJCsr3tjQi+coUzPf9iG77cD3s8bJ6iPewDwz1UJNM9f9Veve5y1r5K6S6903rwPQ3I3j3tSQM+3iKtPnOfNT54vBO9b0F4vpOXrT2/kIC+lmvqPS3LVT6w+LS9xys5Ps9ESL6Jb8w8+yXGPPKgiL2G8YI+/YBtPluB7TurFR6+j48ZvjA5Zr77eVC+7FLVPk6G6zyoBGM+Fy8/vqcLND4fXJs97m+qPdQyCz7Di7e97pv2vYQNHL7YqGS9DFGEvhOoiz4sMCm+EzESPpA0HD3ke2M8kBTOvg2djT2AZqC+tj11PsyVwj2df4M8eTHlPrU7Yz2r2Eq+WWhWvghMmrxPZ4G9cHQpvdTn5j2ltNm9zAd/vkrpWr5x0149+QGQvpmPhL4bsbw922gNvnHJF71q/VI+U4NKvUZUxzzlQUo+wTrNPmsZkD5RVlW+PyR9PmQJ1T0sSdC9/EuXPvIOu70r3Jo9w6ZuvqRdgz50IZ4+mXfjvorCOz4WuCm+gIgePuY1kL1tlcY+2edjPmyHfT7Q3gw9psSbu/3tXT468Eq+VRlrvQ2OQb7cQy899W3ZPF13tL5DxJ2+5gHhPFIeTj0Dy74+lHGHvuo0Fb4zO8K9t8V2vreJpL7ptyo9Q9AXPjWMUjv+Xz09gEJjPeofoD47VzI+6z4mv0bYZj4yKKQ+K7tWPktkJT4f+dY8JlkyPreUBb5GO+69K1RUvgU7CT5mqvU9wpVRPtLWCrwET48++pk4PpnM577JALW+D5BBPp6P+D0bI06+kJlkPph+ID42p7M9jvdDvidTLD5fjQi9S4u0vglZp71+z4C+inTevSdxy73udkG+MZLZvSu0KL7KIGU+eLqUvfZxST3zLNo92D2UvrU0zL03rhu+mJI3PCc4Ur4NQSs7WDfmvQD3QT2bqtu9uKASPpDX+75ATYK+TwtXPhc3XD1p9Cy9Cc1YvuPOUj6VQlo+aK6pPgl3yr2eErg9DcTWPX3tpr7ADim9bA0avRYoy70hNua8rintPaSohz4FjbW96RSlvhwp0L3YVzA+5+2OvbGcd7765w8/02VzPn4SCT5gbyq+QpHwPgLVwLzYEqM8TItXPWDkN72lWS8+aUhZPmzI272njX++XrdSvhaBYD4upq4+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/pos_ffn/ffn/3/bias":
    shape: [12]
    dtype: float32
    data: !!binary "PeubPlE1wj2ia+U9qvZqvBDlcL4Pzie+tnyKPhr8272lLWA92t1rPsOgM77xdi+9"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm1/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "mGkwP3fIdT8yznU/7E9jP9abRD91fSw/pq8sP9cMZT8chl8/PmkvP8Wy1D6W1Fs/"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm1/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "EkxePrsaLr3Gp6M8laKtPUw5vD0zMC4+J0zOvkro5Lu4ScS9xFMyPugfKT4YHoW+"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm2/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "Kok+P2TKWj/PkkM/yOGXP878aD/rv/c+pwhVP5WtLz+jWyc/y050P056lj8+mhM/"
  "masknet/dual_mdl/0/inter_mdl/mdl/layers/0/norm2/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "sLsTPj1iYr7twAK9/xVjvf0bAL7fEYu800yDvdAefj6PjV6+O9rTvHPFSD5wk+09"
  "masknet/dual_mdl/0/inter_mdl/mdl/norm/norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "yNhHP9X3SD/S6UE/9UqFP3ZFWD8VaH8/gK05PzSoQj8BV5c/yGAIPwFBbD9MQCM/"
  "masknet/dual_mdl/0/inter_mdl/mdl/norm/norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "8NIxPcVjwb2r3XK+GaAWvwMxED4v48I+4rNxvZ+Ao713D709oqezPZo5wzyLyPq9"
  "masknet/dual_mdl/0/inter_mdl/pos_enc/pe":
    shape: [1, 100, 12]
    dtype: float32
    data: !!binary "AAAAAAAAgD8AAAAAAACAPwAAAAAAAIA/AAAAAAAAgD8AAAAAAACAPwAAAAAAAIA/pGpXP0FRCj9S6Vo+6xR6Px4NPj1quX8/V9YjPLn8fz9kMQ072f9/P1xa8zn+/38/t8doPzMR1b6+2dU+uZloP7fYvT3R5X4/PtSjPOXyfz9OMY07ZP9/P1taczr5/38/w4EQPiZwfb/ILRo/Vl1MPxchDj6ohX0/H7n1PIPifz+/ydM7ov5/P8KDtjrw/38/z71BvzBVJ7++TUI/+a0mP3MHPT6ymXs/28sjPZTLfz/4MA08kf1/P1Ra8zrj/38/EHx1vyw8kT7PcWE/Y5PyPpOFaz7/Ink/9LZMPRmufz/mfDA8M/x/P3EYGDvT/38/jA+PvrjNdT9jKXY/j5OMPunAjD7pInY/0Zx1PRKKfz+dyFM8hvp/P7eDNju//38/RjAoP73/QD9Bf38/I0+APWpxoz4Ym3I/Mj6PPYFffz8VFHc8jPh/P/juVDuo/38/lUZ9P/b9FL7pBH0/Wc8bvsvHuT6AjW4/UKqjPWUufz+hL408RPZ/PzhaczuM/38/MgHTPtU/ab+v124/AUm4vrq3zz5c/Gk/PhK4PcL2fj8M1Z48rvN/P7riiDtu/38/+EQLv2TNVr9hn1U/ghINvx415T4w6mQ/dnXMPZi4fj9HerA8yvB/P1YYmDtL/38/XP9/v3IFkTuDhjI/tno3vx00+j7JWV8/ctPgPehzfj9MH8I8me1/P/BNpzsl/38/2FwJv9AGWD+FLAc/I2dZv5FUBz84Tlk/rCv1PbUofj8WxNM8Gep/P4iDtjv8/n8/IiDXPm9OaD8LJas+REZxv3REET/SylI/0L4EPgDXfT+gaOU8TOZ/Px25xTvP/n8/cph9P9cEDD6cDgA+hv19vzzkGj8w00s/ZOQOPsx+fT/kDPc8MeJ/P6/u1Due/n8/RHkmP+h6Qr9eMbi9aPZ+v5ouJD8oa0Q/TwYZPhogfT9uWAQ9yN1/Pz4k5Dtp/n8/EGiTviwpdb/o/pm+aCV0v28eLT/Qljw/UCQjPu26fD9DKg09Edl/P8pZ8zsx/n8/JR52vzbijL6w0v6+jgpev82uNT96WjQ/Iz4tPklPfD/s+xU9DdR/P6lHATz2/X8/s0BAv4QKKT8i7yu/fas9v/vaPT+vuis/h1M3Pi7dez9nzR49us5/P2ziCDy2/X8/aXkZPr8bfT/OgVC/YIcUv3ieRT8yvCI/OmRBPqFkez+znic9Gsl/Pyx9EDx0/X8/yLZpPyLw0D51cGu/bgrJvvz0TD/3Yxk/+G9LPqXlej/LbzA9LMN/P+sXGDwt/X8/EC9WP/w3DL9TfHu/2XQ/vnraUz8ntw8/g3ZVPjxgej+tQDk98Lx/P6eyHzzj/H8/FQURvG/9f79153+/3CrgPCVLWj8XuwU/lndfPmrUeT9YEUI9ZrZ/P2FNJzyV/H8/5qFYv79nCL+QfXi/5DN2PnFDYD+P6vY+8HJpPjRCeT/H4Uo9j69/PxnoLjxE/H8//NNnv/4t2T5llmW/DoDiPhHAZT/M1uE+UWhzPpupeD/4sVM9aah/P8+CNjzv+38/OIcHvni/fT+xEUi/nrYfPwC+aj98Rsw+d1d9PqUKeD/qgVw99qB/P4EdPjyW+38/CDdDP4GcJT/ZTCG/v8pGP346bz+HRbY+EKCDPlZldz+YUWU9Npl/PzG4RTw6+38/DtV0PziTlb6UJea+161kPw8zcz8T4J8+BZGIPrG5dj8AIW49J5F/P95STTzb+n8/KrSKPldtdr+EGn6+LP53P4Wldj9yIok+fX6NPrsHdj8g8HY9y4h/P4jtVDx3+n8/6eMpv7OAP7+dqBC9Htd/P/mPeT9kMmQ+VGiSPnlPdT/1vn89IYB/PzCIXDwQ+n8/pO98vxj0HT5Gcjc+yNt7P87wez8OojU+bE6XPu+QdD+9RoQ9KXd/P9QiZDym+X8/Bt7Ovo4saj+aScU+UDtsP7XGfT+XrQY+pTCcPiLMcz/ZrYg95G1/P3W9azw3+X8/TSoNP6mPVT923RI/qK5RP6wQfz+o3a493g6hPhgBcz/LFI09UWR/PxNYczzF+H8/Ofp/P7eGWby8Szw/FXAtP/vNfz9o/x899+ilPtUvcj+Re5E9cFp/P63yejxQ+H8/93EHP+c7Wb83BV0/niwBPzz+fz/QpPC70r6qPl9YcT8s4pU9QVB/P6FGgTzX938/wjrbvl9YZ7+WhnM/TeCdPlKhfz8lGFy9TZCvPrt6cD+ZSJo9xUV/P+sThTxa938/OOV9v+oIA75xxX4/lGrIPXG3fj8p0cy9SV20Pu+Wbz/Wrp49/Dp/PzPhiDza9n8/6r4kvy3yQz+tPH4/SfDvvRtBfT+nkhW+qSW5PgGtbj/lFKM95C9/P3mujDxW9n8/n72XPrV/dD+c8nE/xkynvh0/ez83akS+Sum9Pve8bT/Aeqc9fyR/P7x7kDzO9X8/S7t2P2yFiD61eFo/m3AFv5SyeD9/1XK+DqjCPtfGbD9p4Ks9zBh/P/5IlDxD9X8/vL8+P3S8Kr/j5Dg/Tw8xv+acdT9wXZC+12HHPqfKaz/fRbA9zAx/Pz0WmDy09H8/+20ivkTCfL+GxA4/SH5Uv8j/cT+AAKe+hhbMPm7Iaj8eq7Q9fgB/P3vjmzwi9H8/KKFqv+DKzL6MFLw+DhpuvzfdbT99R72++sXQPjLAaT8mELk94/N+P7awnzyM838/MO9Uv+gbDj+i2yM+hLN8v3w3aT8aJtO+FnDVPvuxaD/2dL09+uZ+P+99ozzy8n8/oQORPLv1fz9fFWC92p1/vyURZD9HkOi+vRTaPs6dZz+M2cE9w9l+PyZLpzxV8n8/0NRZP4F7Bj+dp4i+kLZ2vwxtXj8zev2+zbPePrSDZj/nPcY9P8x+P1oYqzy08X8/mttmP25G3b4G++6+B2div0pOWD8v7Ai/Kk3jPrJjZT8Hoso9br5+P4zlrjwQ8X8/6BP9PbIJfr/QICW/tJ9Dv0K4UT/AzxK/tuDnPtI9ZD/oBc89T7B+P7uysjxo8H8/VqxEv4DgI7+dIUu/08wbv5SuSj9dYhy/Um7sPhkSYz+KadM94qF+P+h/tjy8738/Iil0v0TnmT4Jvme/novZviA1Qz/AniW/4PXwPpHgYT/tzNc9KJN+PxJNujwN738//1WGvgQIdz9qo3m/Kt1ivgpQOz/Lfy6/RHf1PkCpYD8NMNw9IYR+Pzsavjxa7n8/JJQrP9H9PT/t/X+/3VwCvKkDMz+dADe/XvL5Pi9sXz/rkuA9zHR+P1/nwTyj7X8/oJN8Pw7nJr5egnq///FSPo9UKj+IHD+/Emf+PmYpXj+E9eQ9KmV+P4K0xTzp7H8/tLbKPpUUa7+hcWm/dyTSPopHIT8Oz0a/omoBP+3gXD/XV+k9OlV+P6GByTws7H8/zQwPv6ZNVL/AlU2/OowYP5XhFz/yE06/ap4DP8ySWz/lue09/UR+P71OzTxq638/9O9/vyxDtTxsOCi/o/hAP90nDj8151S/1c4FPww/Wj+pG/I9czR+P9cb0Tyl6n8/XoQFv6JsWj/gJ/a+7HhgP8QfBD8PRVu/0vsHP7blWD8jffY9myN+P+7o1Dzd6X8//VDfPqxdZj9CfZC+OJh1P6Cd8z7/KWG/UyUKP9OGVz9T3vo9dhJ+PwK22DwQ6X8/5yx+P7cU9D2DkZC9hFx/P1p13j7Gkma/TEsMP2siVj82P/89BAF+PxKD3DxB6H8/QwEjP4NlRb+ZwBM+M1J9P27SyD5nfGu/rW0OP4e4VD/mzwE+RO99PyBQ4Dxt538/IxCcvlbRc7+JerQ+bpFvP77Asj4u5G+/aIwQPzJJUz8JAAQ+ON19Pyod5DyW5n8/f1N3v+YlhL41Xgs/Bb1WP4NMnD6rx3O/cacSP3TUUT8FMAY+3sp9PzLq5zy85X8/8jo9v/dqLD+QDTY/0vozPxiChT66JHe/uL4UP1daUD/XXwg+N7h9Pza36zzd5H8/S18rPrhjfD8IUlg/ReYIPwzcXD6B+Xm/MdIWP+TaTj9/jwo+QqV9PzeE7zz7438/1IZrP4OhyD4AlnA/mfquPi06Lj5wRHy/zeEYPyZWTT//vgw+AZJ9PzNR8zwW438/C6tTP/r8D79Bun0/ASMIPndw/j1CBH6/f+0aPybMSz9T7g4+cn59Py0e9zwt4n8/zoHZvOXof789I38/LfWnvSXgnz0BOH+/OfUcP+88Sj97HRE+lmp9PyTr+jxA4X8/WwNbv5CMBL9DwHQ/FBuWvpTvAT0E33+/7/geP4qoSD93TBM+bVZ9Pxa4/jxQ4H8/l95lv21a4T5MDF8/A0j7viejcLzu+H+/lPggPwEPRz9HexU+90F9P4JCAT1c338/TRTrvdVOfj8wCD8/YGsqvzoger2xhX+/GvQiP2FwRT/oqRc+NS19P/goAz1k3n8/sx1GPzUhIj/pLhY/j1FPv7/G272NhX6/c+skP7PMQz9d2Bk+JRh9P20PBT1p3X8/UXhzPzo4nr7xx8w+zKFqvycCHb4O+Xy/lN4mPwEkQj+iBhw+yAJ9P9/1Bj1q3H8/I/WBPrydd79SdEc+yhh7v0vKS74Q4Xq/b80oP1d2QD+3NB4+Hu18P07cCD1o238/7UAtvyB3PL/cAJ+8p/N/vw4ier66Pni/97cqP8DDPj+dYiA+J9d8P73CCj1i2n8/jDJ8v6zWLz5HSW6+7Ph4v/n3k75/E3W/Ip4sP0YMPT9SkCI+48B8PympDD1Y2X8/UYvGvuT3az/d1t6+O3tmv0uNqr4gYXG/4X8uP/ZPOz/VvSQ+Uqp8P5OPDj1L2H8/buwQP2EHUz/THR6/X1VJv5HEwL6mKW2/KF0wP9qOOT8m6yY+dZN8P/t1ED06138/juB/P1q//byPgEW/feAiv5GR1r5jb2i/6zUyP//INz9FGCk+S3x8P2JcEj0m1n8/GJQDP/yYW7+fwWO/NMfpvjjo6771NGO/Hgo0P27+NT8vRSs+02R8P8ZCFD0O1X8/vGLjvlpeZb/Eene/g/6CvmReAL89fV2/ttk1PzUvND/mcS0+EE18PycpFj3y038/fW9+v7US4r2gwn+/dDoxveaBCr9gS1e/paQ3P19bMj9pni8+/zR8P4gPGD3T0n8/V0Ahv+TURj8oN3y/umwvPgRZFL/NolC/4mo5P/iCMD+1yjE+oRx8P+b1GT2w0X8/hl+gPhQecz9XAm2/lIXBPlTeHb8sh0m/Xyw7Pw2mLj/M9jM+9wN8P0HcGz2J0H8/vOZ3P3KHfz4Y2FK/MTERP5oMJ79p/EG/Euk8P6nELD+sIjY+Aet7P5rCHT1fz38/XLI7PwUWLr8+7i6/6eg6P77eL7+vBjq/7qA+P9jeKj9UTjg+vdF7P/GoHz0xzn8/K000vhwAfL+47QK/VvxbP+pPOL9dqjG/6VNAP6j0KD/EeTo+Lbh7P0ePIT0AzX8/xmdsvx90xL4bv6G+0uNyP3BbQL8W7Ci/+AFCPyUGJz/8pDw+UZ57P5l1Iz3Ly38/p2JSvyjbET8Jodi9WJB+P+f8R7+l0B+/EKtDP1oTJT/6zz4+KIR7P+lbJT2Tyn8/0P0QPe3Wfz92v989tXd+PxMwT78XXRa/JU9FP1YcIz+/+kA+sml7PzdCJz1WyX8/gi1cP/eaAj+lcaM+D5tyP/7wVb+elgy/LO5GPyYhIT9IJUM+8E57P4MoKT0XyH8/99xkP+hp5b6EsgM/voZbP/E7XL+fggK/HIhIP9UhHz+WT0U+4jN7P8wOKz3Txn8/+w/ZPd6Ofr9DlS8/DEw6P3ENYr9QTfC+6hxKP3EeHT+oeUc+hxh7PxP1LD2MxX8/F4tHv6peIL/JWVM/JXQQP05iZ7/RENu+jKxLPwgXGz9+o0k+3/x6P1jbLj1CxH8/nsJyvwSGoj6TWG0/At2/Po83bL+TW8W+9zZNP6YLGT8WzUs+7OB6P5rBMD3zwn8/ViN7vn0ueD8EXnw/e+UrPo6KcL+BOa++IbxOP1n8Fj9w9k0+rMR6P9inMj2hwX8/PeouP6fsOj9PuH8/1Yg/velYdL/Otpi+/ztQPy/pFD+MH1A+H6h6PxaOND1MwH8/aMx7P8PCOL7CP3c/ULmEvoWgd7/m34G+irZRPzXSEj9nSFI+R4t6P1B0Nj3zvn8/8lvCPnjWbL+WWGM/w17rvpVfer+/glW+tStTP3m3ED8EcVQ+Im56P4daOD2WvX8/KMkSv+C8Ub947kQ/AZEjv5aUfL/Vzya+eZtUPwiZDj9gmVY+sVB6P71AOj02vH8/Bcx/vzgbIz1HaR0/qOJJv00+fr8dgu+9zAVWP/F2DD96wVg+9DJ6P+8mPD3Sun8/"
  "masknet/dual_mdl/0/intra_norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "UZJhPyURgz9GGj8/9iVOP15IMz+bbYk/3KZyP31PmD+4XAY/1hkEP2wxgj85MVA/"
  "masknet/dual_mdl/0/intra_norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "bz8HvZoSxb2MSaI+e6/YPiN2271/XYO8n5FgPYAA9jylfM++6/EFvm9pED5nl6I+"
  "masknet/dual_mdl/0/inter_norm/gamma":
    shape: [12]
    dtype: float32
    data: !!binary "fQ0tPyoeej8ITG0/ox46P1SIOT+RPAI/ZrL0PtJgTD8YkA8/lBOVP7A1bT/owpU/"
  "masknet/dual_mdl/0/inter_norm/beta":
    shape: [12]
    dtype: float32
    data: !!binary "ahIVPnZkhL3tjVi+nez1vTEgND5/XxS+wYDMPe2UVr5jAUq+tMpHPvWE1D4xoiK+"
  "masknet/conv2d/kernel":
    shape: [1, 1, 12, 24]
    dtype: float32
    data: !!binary "BdaRvmKPG71LtPU9cHyKPfILET+JdH8+9pCKvnVWAj6oqZ+9t2aDPoZDGz+Lvag+WHWDvow1yz4qGLe9eGzNPSN/BL4SNo6+YnsBPkg4JL1VnME+VGlnPpidST5gdOK+FZ6PPvUHir3pex0+7wNaPNcJUD4dzaG+w7cGv0qyhL6JJTc+kvNtPtb8QL9r1YQ+Rf8dv/kU1r06N+i+LtyDPsbkTj42V1c+oqGYvluZgLtzIbI+jN5fvl4rBz+xHAw+07gqPhaPLT4LGrE98JE1vmFtzb5hKSg8VmDRPo6Bv7zjE6S9s6aIOubcMb4Lrqo+cNvEPXuvprx2lOG9qQ1SPvHRkL5WbfK9gm4pPaSmrj4Enwu/cVZ8vrc35Tx9EwU/x161Pj5RHD+ZYQ4+LwugPTssvD6ySx2+ydhkPrTaDb9EIAA/5oe5PjBNc77oNVQ9410TP2MIgzwjjyy8ODPrvQrTWTxCjA2+jyvHPouU071cEls+rz+2vewQGT91X0M+XycQvubDrL1vfF++UPa/vc41Jz9XeQK/RvbSPeekKr2XXVO+FBK2PHgCnLyqT94+m9ylPX5mVz6kYne9bT8oPpiig76hJAe8tc7ovgrXZL2a2cg9mgaJPkV5Wz4Pnac+tU/Gvp0g+73dW6C9w5JCvnepsbrNMZe+6ORTvlb2174GQbu8V0XFvdRIqL5afri+YC0kP8oSc70dwgM/DJKWvjxNFz7OmIK+ROShvhBgXb5COqC+wftrPhJYDb/aWKu5+j4POwwccL5+J22+yVQUvthWlr5VNaI+4OPsPqDdmD6sRT+/e4weP1xrkjyAWZq9mOdSPkXhCz8V8w8+efR6vWXyIz7WCNc8VWXFvuoq8D6Ba2g8qiVrPV2tEr9MvKM+PhPevBUMC76LFz2+901YPgcEgr1rBoM+7k+YvXOdWL4dmNW+Yjh6Pa2AQL7OSQ897EUGPnwUGr9GgMy7KpUDvaUtcj57BxK+ndb3PS/J6L7ktDK+Q7tyPqQtoj6apMk+5H3hPShuvj5T4a++ZgroPWZhEr6cjk8+8eQGPlQdur4YRxi+Ml8gPlDg4z64bs+95eQSPlFEvb3oR3M+TZGoPcXJT74x1sI+FjE2P2bx1L1Kqxk7axEaP6Orrr1D+gC+k+/XPd0J4L7z2KM+fYLEvod9Sz/Kswa/g3C3Pr0sQz79MGU9V5D0PdqSr77WMEa/qTFOPlFRLD0ak6E+5CF4P7VVUT6c7Me8or8DPyqDVT4AZE4+TXvAPjN/uj67jDM9z8kjPs3nPjxVzco+eHG7vjzPaj5jTeE9Z07iPsHJlb7ntYS+ZL8TPqmw6j2SY+K86JALPgaKOb41zZK+hGQKPqiHSj45TK0+9SLMvQBvBDzq2g4+DiPvvT8IAz6/bRO/6esFPmDulT7diyk/P7flvi1EC71JbKu+lL4+PjKATr5R/RC9yjSIvtXjBbw0KnS+PiS+PKdrWz5Z0ue9m07xvWSlqT5wfWW+taRoPi9ovr7kEB6+8qKJveqSzL6TUR2+"
  "masknet/conv2d/bias":
    shape: [24]
    dtype: float32
    data: !!binary "Z+IsvYeDtT1z7n49JfhhvguBmj56qk2+416+vsOW5T3w3dO9KrXVPQ/NoD7SbW2+FwyTvutp87vYxeq+obiuvkOi+D1jaxu+gD6Cvc/7mL1FT6++g6sVPNPk3j3KAVQ9"
  "masknet/end_conv1x1/kernel":
    shape: [1, 12, 20]
    dtype: float32
    data: !!binary "QneDvLYkvT1Ljae+lguevCIoQj9MCtY9CbIPPjMeCT9uuwK/RZ0XPsTqRr7koW2+9oCQPqu2I76VZRC/4okPvrz/LzqwzbI9jO7UPia71bzCUcQ+ZY7/PZBC4r5Psju+3TvMvQFmMr6SR2K+tpPtvCjwyz3gWIS+2qAMPmxVh77J/as+FlnUPmwUkT0ceia/HPygPTl2Ob1S5eS+ScOrvPlsWz4tHs++8lqxPfP50zxcuPy+3UliPt1qvD43tuO9AIdwPqxCjL4pXro+l4gPvsjAMTywjIi9jBS0vtbMar4pXdg8BKYGvkMgqD0Oey2+GkeQvrFnx74zLgM+HV5TPulEu76o8IM+WKOEPY4Ooj4Th1u+SfwEvyxiKb7XblO+zdM0Pl4wgj6FeDM+9CO5PIEgxb6Ln4M+zMX7PG6WYL7W9bu+0y2GPgIcUz8PxEg9iJ3Lvf1Ji73RwQk98iDPvgM5yL6cS4Y9y60MP5Q8Xr44K+M99PugviOWB791swc+amMiPzZXKT4lWg4+yYKMP3iohj3w3Lw+7zf9PogACj9Jama+lr40vx7Yur3SXh0/hpGivUDnhj5lZha+nbWAvEwEVb4cRxE+PljzvhMAsjuozpG7TYLJvjqgVT0mCgm/HUoTv1As3LumlXK99cgMPgMBAT05lbi+sr4Jvj81hb7txhC+ncCCvolp4D4dJJ2+8v9Vv1+V2z2q4B0/2xaCPsjoyj6r3gC+HnxBPZSVl70HmBu+6FJlvQCTAj3KoiK+ad8oPvpSnT3G97g+sGYpvkIDTT0Jyig+O7J6Pc9FNL+uLn+9mEnRvUtdZr5lep0+3S0Pv8AzkD0QYJG9fhxBPizlXb6A/289gb38vdbzWD4wXyg+veHivUrC0r2jw8a+MV6TvvoPGr5Fw1G+T2yCvreDxj3bgZy+N+VOvgitrL5zqaA82VrYvqKxl76Fqwu+EvQ8PObX2b76DHu+zTsLP+lyHj+yeqI+nCCNPnY1rz4oN5u9/5YLv82Iir54A3U9ZsxUvoDArrzuD+M+smcaPoR03L7ZqKa+G8M/vtB+Jr9d6tC9sQigPoI82T5N0f+9ja6YPryyJD7IqXY+uZ+MPr1WGT/Pqna+B7dtvjmwHb/hEF4+ZEGFPihdN71UorC+wwD9vu7VYj6RY2Y9e3EYvlaoyb4Xsf++LiuxvkGU3T76YoW4Xv9tPmYaij52Vyq/t/bbPl85+r5X9UU+Nz/PvdLlob4EfjU9gbYsvk82xD4Sx5u+KPm7PEDj9LtWGAs/"
  "masknet/prelu/alpha":
    shape: [1]
    dtype: float32
    data: !!binary "g/d4Pw=="
  "masknet/output/0/kernel":
    shape: [1, 12, 12]
    dtype: float32
    data: !!binary "jkkfPpo5S76RcKq7nuNhPjM9xT3wvOs+hdyavOmrIz3z2s89NX5/vWKVA74b7p6+NvbNvq2BfD7p0em+TeVCPsWVmT5+Niw9yOokvuW0eb0YXVI/LgKdvYkoCb44xlw8LofyvlfiFD4cyi6+7rAiv0/6DL6l6s0+G+gVvlW/Sr4qJwK+1N5NPvrQET4BFmQ+mT8fPefbG769JCU+huwXPay8Ar+Tru4+P2XFPVRCMb5+5cU+ax2EvdRBKL5R9Em+TA37vfZ2YT41KhU/QbKHvroGQT5kw4Q+uYiEPmpVFD/8EaO8IUIkvU1+Wb+M67U+LsJNPj7EAj8mqP09S1/IvNUj0z3exKY+rfmuvUagF771nvg+RSrNPrsmgj2GpdO9H5aaPgTKST0DvRk7tYBnPpmspD2F0CQ+REaFPBjjBb8phAG/o0yNvkRemr4sFrw+fnlzvus8Xz2l2d6+qWGaPuRnDj+9TIS+Hx7bPbumSj5I1/+6tK/2PrBwvb2MpdO7juixPmAs877gQqY+UWLRvojC9b6MQ6Y7Ft2Bvoz1Kb4Sgjw+qcwRP3f5IL1JbC2+8Y+sPrJCu77vapc9ptEQPsV0OD8YtOk++BlKvhhHGD6gasw9R7YSvptpZT0ufTG+V9+5Pkk5Tb/MFaw+tZYAPslpHb+gYgk+YPIaPt7ZiL6Ey/29atIxPY4jOz6PMjY/SPfkPa4+CD/eBT4+rSoiPvNk3L5vSUg/fzLavAipkz7RYd89JmEsPlubwT3fULc8"
  "masknet/output/0/bias":
    shape: [12]
    dtype: float32
    data: !!binary "82W9vRW4Jj75JoS+Dcz2u9cSyL3dMAU+Tdleu/E3rT7cro099X9EvvOCnj6kZDQ+"
  "masknet/output_gate/0/kernel":
    shape: [1, 12, 12]
    dtype: float32
    data: !!binary "dRkIv5WRrDrgl6++AIzKPnVRQz5ibpg9Y2iPvm3EkD7NTU4+TcWWvjik3j7k6ZM+Z9elvoPIKzoCnpW+QJMpvsCWEzz24BK9QR1KPuEqkj7ZpBQ+My4KvyJKBT8CFwM82Y6HPlltEb5ld7w9sXWdvsUf5b7lE7e+gJjVvlWpDD6meVA+O0EyP/7XKb65sds+uImdPqBL0L1z0Bq9ZEAOPxffpj6Azt+9+EpHvey++r2cv1m+4wWTPpD1o73YQeC91IbNviQOVz6PgYa+vS2hvr3IkL4uxSA+zpSnPg1GsD4rCyO+a6jEPoyuuL5fbKc+D6aavsJhML5pfn++thMNvmHj2L4Ixec+OC3KPbHH+L4F+Io+sQybPivEBj6p4Iu+P4QkviKjmD5xuEs+K6moPmyFDD6oMuq9Q8rDvoM3Kr97cys/O9osPnpFkz7Hy2a+50pEvnl3Lj5QMHE9yrWQPiLDwr4Fcog7ZGQsvgQUVr7fBAC+oHUCv8HG8b6A2v6+XxGzPp0ayD65czA+Ii4avnOKNL6zjpk+enzWvv7LQ78NB4W+wY7CPDg95b1clI4+5Kn5vaOOMD/snB++PJZ3vZWZaz3h7o2+fufHvrAI3r2PJMy9E/BEPhD6aD5rwU29QTOIPbhmAD+F+AU9xqOQPQ/vAD7vEAk9RdEOPVl5gb4y3e8+BZu7PtZduL0XlF8+fZWGvrBlNb3E6KM9m/CoPiw8Lb7qkqC+autiv7wlyr06GtI9y2XAPnFmC74nG7U+"
  "masknet/output_gate/0/bias":
    shape: [12]
    dtype: float32
    data: !!binary "w6sFvu/zBD2q5DY+C3SZvcQTwL7iO+q9cbSFvsPWMjwjXx0+l3VyPPWe+z2oa989"
  "decoder/kernel":
    shape: [8, 1, 20]
    dtype: float32
    data: !!binary "t2e8vilWpL49aQi/G/4nPih5ir5kX9E+nXS4vpjjiD7znM4+LEg/P/Famj5VDD8/nQEWPf+zLr61i0I+q4NZvmhiurwlHWC9dKi6PvjgRj5P7KU+tPf5PUkEJr40hjS+T58lP0yIGz6Rk+Q9aaPZvmoHZr4jkbC+dLYLPTG8wT6kcv69ZkREvqK3i71zGMq+NdPoParpYD36ATG/pgqcPGwV7L5P2E6+KIGZvlSdOj16lcm9WO/WvlEjEb+2MVO+TBIFv31ufj1E/rS8BWHiO69Prz0SZUG+Qu9WPiKbuj3131U+R5iNvJ6fVr1xTrw9jd/Ivq88qr2xpj4+khV6P9DoxL1OLoe+52EnP7CLH74Lgpq9mP4+vTStlT5R+co+GvlpPs8raL4IZII++8uCvkZ+AL+QU/g9O0QdPz0jmz5Wn9y+YmW2PgRLLTyAbks9N1DqvuW0qL5Di4E8xyEzvxmbnb6XCca9kbFKPumdBr+NB54+kdpLPFU7Nz5EVae+p96VPkkMNz2Oekc/Qy5kP1db0z4+SYi+rFiQvDqUyj5P1Qy8Qkqbvgp7Dz9R9ow+b0ESP2zy8j1swoy+EvKTvdDpp75NhCy+B4AJPxmWKT8u8ta9WfZbPZyObr5tB4O8jmi/vrXqor25zMA+hUDkPSxrqr2moq6+owtWvklDjL6YoKq9vYWIPefI8T1qdr2+t8h/PbbFbLwYSTG+Fjq3PnDkgD7z4va+GwTxPsPX4L0JGSy9KqYcvshjoD6qpB4/RUqAvv2TD720xcw+VmFKvcPzqj7U+0E/VcB+PZHBDr8CFbk+LhjZPqUXpz7hEgO/IcCVvY0uFr8Y2CK+SEqqvg=="
