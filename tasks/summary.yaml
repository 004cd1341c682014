# A summary against the document that it sums up.
name: summary
instructions: >-
  You judge a summary for a reader who will not see the document. Go by the document alone, and give no credit for
  length.
reasons: first
blocks:
  - {field: document, heading: Document}
  - {field: summary, heading: Summary, judged: true}
aliases:
  document: [article, source, text]
dimensions:
  faithfulness:
    question: Does the document support everything that the summary says?
    scale: [1, 5]
    levels:
      1: Its main statement is false or invented
      2: Several statements are false or invented
      3: One statement that matters is false or invented
      4: A small detail is stretched, and would mislead nobody
      5: Every statement is supported
  coverage:
    question: Does it give the document's most important points?
    scale: [1, 5]
    levels:
      1: It gives none of them
      2: It gives side points, and misses the main one
      3: It gives the main point, and misses others that matter
      4: It misses one point of lesser weight
      5: It gives every point that matters
  concision:
    question: Is it free of repetition, filler and minor detail?
    scale: [1, 5]
    levels:
      1: Most of it could go
      2: About half of it could go
      3: A whole sentence could go
      4: A few words could go
      5: Nothing could go without loss
  coherence:
    question: Does it read well on its own?
    scale: [1, 5]
    levels:
      1: It cannot be followed
      2: It is hard to follow without the document
      3: It can be followed, with an unclear reference or a jump
      4: It is clear, with an awkward spot
      5: It is clear and in good order throughout
