# An answer against the sources that were retrieved for it.
name: grounded
instructions: >-
  You check an answer against the sources that its writer was given. Go by the sources alone: a claim that they do not
  support counts as unsupported, even if you believe it. To say that the sources do not tell is right where they do not.
reasons: first
blocks:
  - {field: question, heading: Question}
  - {field: sources, heading: Sources}
  - {field: answer, heading: Answer, judged: true}
group_field: question  # systems that retrieve other sources for one question are still compared on it
aliases:
  question: [query, user_input, input]
  sources: [contexts, context, passages, documents, retrieved_contexts]
  answer: [response, reply, output]
dimensions:
  faithfulness:
    question: Do the sources support what the answer claims?
    scale: [1, 5]
    levels:
      1: Its main claim contradicts the sources, or is not in them
      2: Its main claim has some support, but several others have none
      3: Its main claim is supported, and one detail that matters is not
      4: Every claim that matters is supported, and a small one goes beyond the sources
      5: Every claim is stated in the sources, or follows plainly from them
  completeness:
    question: Does it answer the question as far as the sources allow?
    scale: [1, 5]
    levels:
      1: It does not answer, though the sources do
      2: It gives a side point, and misses the main one
      3: It gives the main point, and leaves out a condition or a part that matters
      4: It gives all that matters, and leaves out a useful detail
      5: It gives all that the sources offer on the question, and says what they leave open
  supported:
    question: Is every claim of the answer supported by the sources?
    yes_no: true
    weight: 0  # its pass rate is reported; faithfulness already counts towards the score
    levels: {yes: No claim goes beyond or against the sources, no: One or more claims do}
