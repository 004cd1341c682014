name: notes
instructions: You assess notes.
blocks:
- field: topic
  heading: Topic
- field: note
  heading: Note
  judged: true
dimensions:
  grammar:
    question: Is it correct?
    scale:
    - 1
    - 10
  style:
    question: Is it pleasant?
    scale:
    - 1
    - 5
  usable:
    question: Can it be used?
    weight: 0.0
    yes_no: true
  tone:
    question: What is its tone?
    choices:
      poor: Poor
      fair: Fair
      fine: Fine
