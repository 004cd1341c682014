name: support
instructions: You review the replies of a shop's support agent.
blocks:
  - {field: question, heading: Question}
  - {field: reply, heading: Reply, judged: true}
system_field: model
dimensions:
  helpful:
    question: Does the reply solve the customer's problem?
    scale: [1, 5]
    levels: {1: No help at all, 3: A step in the right direction, 5: Says exactly what happens next}
  polite:
    question: Is the reply courteous?
    scale: [1, 5]
    levels: {1: Rude, 3: Neutral, 5: Warm}
