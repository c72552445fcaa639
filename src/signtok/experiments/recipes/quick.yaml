title: Which tokenizer suits this corpus?
about: >
  Each row trains one small translator for at most two minutes, and is scored on dev,
  so that test stays unread for the model that you then train.
split: dev
settings:
  training: {minutes: 2, members: 1}
inputs:
  hands: {about: a network folder from 'signtok handshape train'.}
rows:
  - {name: Fused, settings: {tokenizer: {kind: fused}}}
  - {name: "Fused, hands only", settings: {tokenizer: {kind: fused, region: both}}}
  - {name: Keypoints, settings: {tokenizer: {kind: keypoints}}}
  - {name: "Keypoints, hands only", settings: {tokenizer: {kind: keypoints, region: both}}}
  - name: ImageNet CNN on both hands
    settings: {tokenizer: {kind: cnn, region: both, backbone: resnet18, size: 112}}
  - name: Hand-shape network on both hands
    settings: {tokenizer: {kind: handshape, weights: $hands}}
modes:
  short:
    about: "Short mode: a few steps for each row, which only shows that it runs."
    rows: {training.steps: 10}
