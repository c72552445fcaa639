camgoz: # Camgoz et al. 2018, "Neural Sign Language Translation".
  text: {unit: word}
  translator:
    kind: luong
    cell: gru
    width: 1000
    encoder_layers: 4
    decoder_layers: 4
    bidirectional: false
    residual: true
    input_feeding: true
    reverse_source: true
    dropout: 0.2
    feature_dropout: 0.2
    tie_output: false
    init: glorot
    shorten: 1
    conv_blocks: 0
    ctc_weight: 0
  augment: {enabled: false}
  training:
    steps: 150000
    members: 1
    seed: 285
    optimizer: adam
    learning_rate: 1.0e-5
    backbone_rate: 1
    schedule: constant
    weight_decay: 0
    clip_norm: 5
    batch_clips: 1
    loss_per: clip
    label_smoothing: 0
    average: 0
  search: {beam: 3, length_penalty: 0, ngram_weight: 0, hmm_weight: 0, consensus: false, max_units: 40}

paper: # The hand-shape baseline of Orbay & Akarun 2020.
  backbone: inception_v3
  colour: false
  geometry: 0
  mirror: 0
  training: {label_smoothing: 0, weight_decay: 0}
