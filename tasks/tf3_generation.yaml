# Romanian fables. The dimensions, scale and score shape are the study's; the wording is this project's.
name: tf3_generation
instructions: You judge short moral fables written in Romanian. Be strict, and use the whole scale.
blocks:
  - {field: prompt, heading: Prompt, optional: true}
  - {field: fable, heading: Fable, judged: true}
system_field: generator_model
dimensions:
  grammar:
    question: Is the Romanian correct, including diacritics, agreement and inflection?
    scale: [1, 5]
    levels:
      1: Errors hide the meaning
      2: Errors in most sentences
      3: Several errors, or no diacritics
      4: One or two slips
      5: No errors
  creativity:
    question: Is the story original and vivid?
    scale: [1, 5]
    levels:
      1: Empty or repetitive
      2: Stock phrases only
      3: A familiar tale, competently told
      4: Some fresh images or turns
      5: Surprising and memorable
  coherence:
    question: Does each event follow from the last?
    scale: [1, 5]
    levels:
      1: There is no story to follow
      2: Characters or events contradict each other
      3: It has gaps
      4: One weak link
      5: Holds together throughout
  moral_clarity:
    question: Does a clear moral follow from the story?
    scale: [1, 5]
    levels:
      1: No moral
      2: A moral at odds with the story
      3: Vague or tacked on
      4: Clear, and mostly earned
      5: Clear, and shown by the events
  adherence:
    question: >-
      Does it have the prompt's character, trait, setting, conflict, resolution and moral?
      With no prompt, does it have each of these six?
    scale: [1, 5]
    levels: {1: One or none, 2: Two, 3: Three or four, 4: Five, 5: All six}
