# English fables. The dimensions, scale and score shape are the study's; the wording is this project's.
name: tf1_generation
instructions: You judge short moral fables for children. Be strict, and use the whole scale.
blocks:
  - {field: prompt, heading: Prompt}
  - {field: fable, heading: Fable, judged: true}
system_field: generator_model
score_format: flat
aliases: {item_id: [hash], generator_model: [llm_name]}
dimensions:
  grammar:
    question: Is the English correct and the style good?
    scale: [1, 10]
    levels: {1-3: many errors, 4-6: some errors or clumsy style, 7-10: correct and polished}
  creativity:
    question: Is the story original and vivid?
    scale: [1, 10]
    levels: {1-3: dull or repetitive, 4-6: predictable, 7-10: fresh and memorable}
  moral_clarity:
    question: Does a clear moral follow from the story?
    scale: [1, 10]
    levels: {1-3: no moral, 4-6: vague or tacked on, 7-10: clear and earned}
  adherence_to_prompt:
    question: Does it use the prompt's character, trait, setting, conflict, resolution and moral?
    scale: [1, 10]
    levels: {1-3: few or none, 4-6: some, 7-10: nearly all or all}
  best_age_group:
    question: Which age does it suit best?
    choices: {A: up to 3, B: 4-7, C: 8-11, D: 12-15, E: 16 and over}
