title: Orbay & Akarun 2020, Tables I to V
about: >
  The published scores are the paper's, on the test set of RWTH-PHOENIX-Weather 2014T.
  They can be compared only with a full run on that corpus.
convention: nslt

inputs:
  big: {about: "the One Million Hands training index, 1miohands-v2-trainingalignment.txt, or another large set."}
  small: {about: "a small, clean set of hand images with labels of its own."}
  test_hands: {about: "labelled hands to score Table IV on, such as 3359-ph2014-MS-handshape-index.txt."}
  shape_corpus: {about: "a corpus of videos with a column that lists each clip's hand shapes in order."}
  shape_column: {about: that column., default: handshapes}
  alexnet: {about: "torchvision's ImageNet checkpoint alexnet-owt-7be5be79.pth."}
  kinetics: {about: "the Kinetics checkpoint rgb_imagenet.pt of piergiaj/pytorch-i3d."}

steps:
  baseline:
    table: &four "Table IV: hand-shape classification"
    name: Baseline
    train: [$big]
    settings: {preset: paper, sources: [danish, nz]}
    evaluate: $test_hands
    published: {top1: 65.49, top5: 89.49}
  colour:
    table: *four
    name: Data augmentation
    train: [$big]
    settings: &big {preset: paper, sources: [danish, nz], colour: true}
    evaluate: $test_hands
    published: {top1: 67.07, top5: 90.65}
  multitask:
    table: *four
    name: Multitask
    train: [$big]
    also: [$small]
    settings: *big
    evaluate: $test_hands
    published: {top1: 76.77, top5: 92.88}
  adaptation:
    table: *four
    name: Domain adaptation
    train: [$big]
    adapt_to: $corpus
    settings: *big
    evaluate: $test_hands
    published: {top1: 78.74, top5: 94.73}
  small_only: {name: Small set, train: [$small], settings: &all {preset: paper, colour: true}}
  all_sources: {name: "Baseline, all sources", train: [$big], settings: *all}
  all_multitask: {name: "Multitask, all sources", train: [$big], also: [$small], settings: *all}
  deephand: {name: DeepHand, refine: $shape_corpus, column: $shape_column, settings: *all}

settings:
  preset: camgoz
  translator: {kind: bahdanau, width: 512}
  training: {batch_clips: 16}

rows:
  - table: &one "Table I: end to end"
    name: End to end, full frame
    settings: &end_to_end
      tokenizer: {kind: pixels, backbone: alexnet, weights: $alexnet}
      translator: {kind: luong, width: 1000}
      training: {batch_clips: 1}
    published: {rouge_l: 30.70, bleu1: 29.86, bleu2: 17.52, bleu3: 11.96, bleu4: 9.00}
  - table: *one
    name: End to end, both hands
    settings: {<<: *end_to_end, tokenizer.region: both}
    published: {rouge_l: 34.53, bleu1: 33.65, bleu2: 21.01, bleu3: 15.19, bleu4: 11.66}
  - table: *one
    name: End to end, right hand
    settings: {<<: *end_to_end, tokenizer.region: dominant}
    published: {rouge_l: 31.89, bleu1: 30.57, bleu2: 18.67, bleu3: 13.19, bleu4: 10.25}
  - table: &two "Table II: attention"
    name: Bahdanau
    settings: {tokenizer.kind: cnn}
    published: {rouge_l: 29.41, bleu1: 30.46, bleu2: 17.79, bleu3: 12.36, bleu4: 9.40}
  - table: *two
    name: Transformer
    settings:
      tokenizer.kind: cnn
      translator: {kind: transformer, encoder_layers: 3, decoder_layers: 3, heads: 8, expansion: 4, dropout: 0.1}
      training: {learning_rate: 0.0003, schedule: linear, steps: 30000}
    published: {rouge_l: 28.20, bleu1: 28.66, bleu2: 16.33, bleu3: 11.15, bleu4: 8.43}
  - table: *two
    name: Luong
    settings: {tokenizer.kind: cnn, translator.kind: luong}
    published: {rouge_l: 26.94, bleu1: 27.46, bleu2: 15.12, bleu3: 10.38, bleu4: 7.93}
  - table: &three "Table III: without annotations of the target domain"
    name: ImageNet CNN, full frame
    settings: {tokenizer.kind: cnn}
    published: {rouge_l: 29.41, bleu1: 30.46, bleu2: 17.79, bleu3: 12.36, bleu4: 9.40}
  - table: *three
    name: ImageNet CNN, both hands
    settings: {tokenizer: {kind: cnn, region: both}}
    published: {rouge_l: 29.62, bleu1: 30.24, bleu2: 17.46, bleu3: 12.14, bleu4: 9.33}
  - table: *three
    name: ImageNet CNN, right hand
    settings: {tokenizer: {kind: cnn, region: dominant}}
    published: {rouge_l: 29.09, bleu1: 29.51, bleu2: 17.03, bleu3: 11.79, bleu4: 9.06}
  - table: *three
    name: I3D, full frame
    settings: {tokenizer: {kind: i3d, region: full, weights: $kinetics}}
    published: {rouge_l: 29.74, bleu1: 29.52, bleu2: 17.09, bleu3: 11.64, bleu4: 8.76}
  - table: *three
    name: I3D, both hands
    settings: {tokenizer: {kind: i3d, region: both, weights: $kinetics}}
    published: {rouge_l: 28.64, bleu1: 28.27, bleu2: 16.14, bleu3: 10.99, bleu4: 8.26}
  - table: *three
    name: I3D, right hand
    settings: {tokenizer: {kind: i3d, region: dominant, weights: $kinetics}}
    published: {rouge_l: 28.00, bleu1: 28.01, bleu2: 15.78, bleu3: 10.73, bleu4: 8.09}
  - table: *three
    name: Keypoints, body and hands
    settings: {tokenizer: {kind: keypoints, region: full, normalize: object2d}}
    published: {rouge_l: 32.85, bleu1: 33.18, bleu2: 20.39, bleu3: 14.26, bleu4: 10.92}
  - table: *three
    name: Keypoints, both hands
    settings: {tokenizer: {kind: keypoints, region: both, normalize: object2d}}
    published: {rouge_l: 31.47, bleu1: 31.51, bleu2: 19.08, bleu3: 13.26, bleu4: 10.23}
  - table: *three
    name: Keypoints, right hand
    settings: {tokenizer: {kind: keypoints, region: dominant, normalize: object2d}}
    published: {rouge_l: 30.65, bleu1: 30.69, bleu2: 18.49, bleu3: 12.89, bleu4: 9.91}
  - table: *three
    name: Hand shapes, Big set
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $colour}}
    published: {rouge_l: 34.59, bleu1: 35.52, bleu2: 22.37, bleu3: 15.80, bleu4: 12.17}
  - table: *three
    name: Hand shapes, Small set
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $small_only}}
    published: {rouge_l: 31.98, bleu1: 33.40, bleu2: 20.53, bleu3: 14.50, bleu4: 11.15}
  - table: *three
    name: Hand shapes, domain adaptation
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $adaptation}}
    published: {rouge_l: 34.41, bleu1: 34.84, bleu2: 22.07, bleu3: 15.75, bleu4: 12.21}
  - table: *three
    name: Hand shapes, multitask
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $multitask}}
    published: {rouge_l: 36.28, bleu1: 37.22, bleu2: 23.88, bleu3: 17.08, bleu4: 13.25}
  - table: &five "Table V: with annotations of the target domain"
    name: DeepHand
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $deephand}}
    published: {rouge_l: 38.05, bleu1: 38.50, bleu2: 25.64, bleu3: 18.59, bleu4: 14.56}
  - table: *five
    name: Multitask, all sources
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $all_multitask}}
    published: {rouge_l: 36.35, bleu1: 37.11, bleu2: 24.10, bleu3: 17.46, bleu4: 13.50}
  - table: *five
    name: Baseline, all sources
    settings: {tokenizer: {kind: handshape, region: dominant, weights: $all_sources}}
    published: {rouge_l: 35.22, bleu1: 35.97, bleu2: 23.10, bleu3: 16.59, bleu4: 12.89}
  - table: *five
    name: Sign to gloss to text
    settings: {tokenizer.kind: glosses, translator.kind: luong}
    published: {rouge_l: 43.80, bleu4: 18.13}

modes:
  short:
    about: "Short mode: tiny networks and a few steps, which only shows that every row runs."
    rows:
      translator: {width: 32, encoder_layers: 1, decoder_layers: 1}
      training: {steps: 3, batch_clips: 2}
      search.max_units: 10
    kinds:
      pixels: {tokenizer.size: 64}
      cnn: {tokenizer.size: 75}
      i3d: {tokenizer.size: 32}
      glosses: {training.epochs: 1}
    steps: {size: 75, batch: 4, rounds: 2, training.steps: 3}
  small:
    about: >
      Small mode: an ImageNet ResNet-18 on small pictures stands in for every network,
      and the translators have signtok's own size and schedule.
    rows:
      preset: null
      translator: {width: null, encoder_layers: null, decoder_layers: null, heads: null, expansion: null, dropout: null}
      training: {batch_clips: null, learning_rate: null, steps: null, members: 1, epochs: 10}
    kinds:
      pixels: {tokenizer: {backbone: resnet18, size: 48, weights: null}, training.epochs: 2}
      cnn: {tokenizer: {backbone: resnet18, size: 64}}
      i3d: {tokenizer: {backbone: resnet18, size: 64, weights: null}}
    steps: {backbone: resnet18, size: 64, rounds: 2, training.steps: 250}
