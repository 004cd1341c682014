# An assistant's reply in a conversation. Where the rows have no reply column, the last message is judged.
name: chat
instructions: >-
  You judge an assistant's reply to a conversation. Judge the reply alone, by what it does for the user.
  Length, confidence and formatting earn nothing by themselves.
reasons: first
blocks:
  - {field: system_prompt, heading: System message, optional: true}
  - {field: messages, heading: Conversation so far}
  - {field: reply, heading: The assistant's reply, judged: true}
aliases:
  messages: [conversation, conversations, prompt, question]
  reply: [response, completion, output, messages.-1, conversation.-1, conversations.-1]
dimensions:
  helpfulness:
    question: How far does the reply give the user what they need?
    scale: [1, 5]
    levels:
      1: It is wrong, off the subject or harmful, or it refuses a fair request
      2: It touches the need, but an error or a gap leaves the user little better off
      3: It meets the main need in part, and the user must check it or ask again
      4: It meets the need, with a small gap or some needless text
      5: It is right, complete and to the point, or it declines what it should and says what it can do
  instruction_following:
    question: Does it do what the system message and the user asked, earlier turns included?
    scale: [1, 5]
    levels:
      1: It ignores the request, or does the opposite
      2: It takes up the request, and breaks most of its conditions
      3: It keeps some conditions, and breaks one that matters
      4: It keeps every condition that matters, and slips on a small one
      5: It keeps every condition of content, form, length and language
