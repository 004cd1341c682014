# What each column of the page's tables means. `table.column` holds in that table alone.
# A list is the meaning, and then why a cell may be blank. That is "" for a column of remarks.

system: Whatever wrote the texts, such as a model or a prompt.
system_a: The system that the row is about.
system_b: The system that it is compared with.
judge: The model or person that gave the answers. "panel" is the members' combined answer.
judge_a: One of the two judges.
judge_b: The other judge.
role: Primaries and arbiters vote. Baselines, specialists and people are there for comparison.
dimension: One question of the task. "overall" is the mean of those that have a scale.
n: The number of items that the figure rests on.
ci_low:
  - The range in which the true value of the figure before it probably lies. It covers the luck of which prompts were drawn.
  - it needs five or more prompts, with answers that vary
p_holm:
  - The chance of a gap this large if there were none, allowing for the number of tests (Holm's correction). Under 0.05 is beyond chance.
  - the two share too few prompts to be tested
reason: [Why a figure is missing., ""]
note: [Why the cost is missing., ""]

# Rankings
rank: ["The place, from the best. Equal figures share a place.", "it has no scores, or shares too few prompts with the others"]
score: [The system's mean overall score. Each prompt weighs the same., none of its items has a score]
raw_score: The plain mean, with no allowance for different prompts or absent judges.
unscored: The items that should have a score and have none.
difference: The first system's figure less the other's.
win_rate: The share of the shared prompts on which it has the higher score. A tie is half a win.
more_items:
  - How many more items per system would probably settle the order, if the gap stays as it is.
  - no practical number would settle it, or more items are not the cure
differences.n: &shared The number of prompts that both systems have.
differences.reason: &doubt ["Why the difference is not established. Where this is empty, it is beyond chance.", ""]
share-differences.n: *shared
share-differences.reason: *doubt
neighbours.reason: *doubt
items: All of the system's items.
scored: The items that have a score.
not_asked: The items that no judge was asked about.
missing_votes: The votes that are missing from scored items.
lowest_score: The system's score if every missing answer and vote were the lowest on the scale.
highest_score: The system's score if every missing answer and vote were the highest on the scale.
by: The column of the items that makes the slices.
value: The slice holds the items with this value.
answer: The panel's answer.
share: The share of the system's own scored items that got this answer. Unlike its score, it does not allow for prompts that it lacks.
corrected-shares.share: An estimate of the share of all the items that people would give this answer.
corrected-shares.n: &labelled The number of items that people rated.
panel_share: The share by the panel's answers alone.
people_share: The share among the items that people labelled.

# Marked errors
errors.by: Who marked the errors.
category: The kind of error.
severity: How grave the error is.
errors: The number of errors, averaged over those who marked each item.
per_item: The mean number of these errors in one item.
points_per_item: The mean number of points that these errors cost one item.

# Pairs
strength:
  - The Bradley–Terry strength, in log odds. A system that is stronger by 1 is expected to win 73% of their pairs. The mean is 0.
  - none of its pairs has a preference
strengths.win_rate: &wins The share of its pairs that it wins. A tie is half a win.
strengths.n: &pairs The number of pairs.
length_controlled: [The strength that is left if both texts of each pair are taken to be equally long., "the texts are missing, or their lengths do not vary"]
unfinished: The pairs on which the panel has no preference.
linked_set: Strengths compare only within one set of systems that meet.
leads.win_rate: *wins
leads.n: The number of prompts on which the two met.
leads.reason: *doubt
consistent: The share of pairs with the same outcome in both orders.
picks_first: The share of its verdicts, ties aside, that go to the text shown first. A fair judge has a half.
order-bias.n: *pairs

# Scale use and agreement
mean: The judge's mean overall score.
sd: The standard deviation of its overall scores. A small one means that it uses little of the scale.
lowest: The lowest overall score that it gave.
highest: The highest overall score that it gave.
alpha: Krippendorff's alpha, with its 95% interval. 1 is full agreement, and 0 is chance.
alpha_within:
  - Alpha among the items of one system. Unlike the pooled figure, it is not raised by systems that are far apart.
  - it needs ten items beyond one a system, and scores that vary
kappa: Cohen's kappa, with quadratic weights on a scale. 1 is full agreement, and 0 is chance.
AC2: Gwet's AC2. It is like kappa, but stays high when the judges keep to one part of the scale.
exact: The share of pairs of votes that are the same.
within one: [The share of pairs of votes that are at most one point apart., it applies only to scales]
dimensions: The dimensions that the reading holds for.
reading: The main cause of the judges' disagreement.
judge-pairs.value: The two judges' alpha. 1 is full agreement, and 0 is chance.
people-agreement.value: The value of that statistic among the people. 1 is full agreement.
statistic: The measure of agreement. Alpha, kappa and AC2 are 0 for chance; the other two are shares of pairs of ratings.
judges: The judges that the plan asks.
independence.judges: The number of members.
effective_judges: How many independent judges would tell as much. Judges whose scores move together count as fewer.
effective_by_errors: [The same by the judges' errors alone. It is the better guide., it needs people or a baseline]
left_out: The member that is left out.
first_system: [The system that is first without that member., no system is first on the same items]
mean_abs_change: How many points an item's score moves without that member, on average.
leave-one-out.system_rho: The rank correlation of the systems' scores with and without that member.
reference: The people or baseline that the smaller panel is compared with.
reference_rho: The smaller panel's rank correlation with the reference, over all items.
reference_rho_within: The same among the items of one system.

# Against people and baselines
baseline: The judge that it is compared with, which does not vote.
against: Whose answers it is compared with.
sample: Whether the rated items were picked for being disputed. All others are taken to have been drawn at random.
item_rho: Spearman's rank correlation over all items. 1 is the same order, and 0 is no relation.
rho_within:
  - The rank correlation among the items of one system. It is not raised by systems that are far apart.
  - it needs ten items beyond one a system, and scores that vary
system_rho: [The rank correlation of the systems' means., "it needs three or more systems, whose means differ"]
offset: [How many points higher it scores than the people do., the people rated on another scale]
pairwise_accuracy: The share of pairs of systems that it puts in the people's order.
pairs: The number of pairs of systems.
tau: Kendall's rank correlation over all items.
tau_by_segment: The mean of Kendall's tau among the texts for one segment or prompt.
segments: The number of segments or prompts behind that mean.
span_precision: The share of the characters that it marked which people marked too.
span_recall: The share of the characters that people marked which it marked too.
span_f1: The harmonic mean of those two.
person: The person who is left out of the others' mean.
person_rho: That person's rank correlation with the other people's mean.
panel_rho: The panel's rank correlation with the same mean, on the same items.
person_rho_within: The person's figure among the items of one system.
panel_rho_within: The panel's figure among the items of one system.
estimate: The system's mean on the people's scale, from their ratings of some items and the panel's scores of all.
corrected.n: *labelled
worth: How many ratings would be as precise without the panel.
accuracy: The share of its answers that are the people's, or the baseline's. Between two answers, a tie earns half.
accuracy.n: &answers The number of items or pairs that both answered.
confusion.n: *answers
theirs: The answer of the people, or of the baseline.

# Choosing a panel
plan: "`best_single` is one judge, `all` is every judge, `weighted` gives each a weight, `subset` is a few with equal votes, and `cascade` asks more judges only in disputes."
agreement: Pearson's r of overall scores, or else accuracy, on groups that played no part in the choice.
calls: The mean number of calls for one item or pair.
plans.dollars: [The mean cost of one item or pair., a price is unknown]
chosen: Whether this is the cheapest plan that is nearly as good as the best.
winning_rate: The share of the people whom it can stand in for.
advantage: The chance that it is at least as near to the other people as a person is, on one item.
passed: Whether the winning rate is a half or more.
people: The number of people that it was set against.

# Audits
audit: The test.
effect:
  - The mean change that the alteration causes, in scale points or in shares of answers or pairs.
  - the test could not be made, or no item had room to move
effects.n: [The number of items or pairs that the effect rests on., the test could not be made]
failed_calls: [The items that lack one of their two answers., no call failed]
outcome: '"pass" rules out a bias that matters, "fail" shows one, and "inconclusive" does neither. "uninformative" is a judge whose answers tell nothing, and "reported" has no pass mark.'
beside: [Further figures that belong to this test., ""]

# Usage
records: The number of stored, valid verdicts.
failed: The items or pairs with no valid verdict, because the call failed or its record is an error or off the scale.
input_tokens: [The tokens that were sent., the records do not say]
output_tokens: [The tokens that came back., the records do not say]
seconds: ["The time of the calls, which may have run side by side.", the records do not say]
dollars: [The cost of the tokens., the price or the tokens are unknown]

# Exams
subject: The benchmark's topic.
subset: '"all" has every question, "sound" those in which people found no fault, and "corrected" uses the people''s answers as the key.'
exam.rank: ["The place, from the best, on the questions that all the ranked judges took. Equal figures share a place.", "it is the panel's majority, or took too few of the other judges' questions"]
exam.accuracy: The share of right answers. A reply with no readable answer is wrong.
exam.n: &questions The number of questions.
unanswered: The replies with no readable answer.
average: Whether the accuracy is the mean of the subjects' accuracies, or the share of all questions.
pooled_accuracy: The share of all the questions that are right.
official_accuracy: [The accuracy when answers are read by the benchmark's own rule., the panel has no replies of its own]
departures: [How the exam differed from the benchmark's standard protocol., ""]
same_mistake: The share of the questions that both got wrong on which they chose the same option.
by_chance: The share to expect if each picked a wrong option at random.
mistakes.n: The number of questions that both got wrong.
flawed: The number of questions that people faulted.
error_rate: The share of the questions that people faulted.
faults.n: The number of questions in the benchmark, whether or not a judge took them.
taken: The number of them that at least one judge took.
flawed_taken: The number of questions that a judge took and people faulted.
bad_question_clarity: The question is unclear.
bad_options_clarity: The options are unclear.
no_correct_answer: No option is right.
multiple_correct_answers: Several options are right.
wrong_groundtruth: The key is wrong.
expert: It would take an expert to tell.
robustness.lowest: The lowest accuracy under any wording or rotation of the options.
robustness.highest: The highest accuracy under any wording or rotation of the options.
robustness.n: *questions
spread: The highest accuracy less the lowest.
same_answer: The share of the questions with the same answer in every set-up.
likes: [The letters that it chooses more often than chance can explain., ""]
setup: The wording, or the rotation of the options.
letter: The letter of an option.
letters.chosen: The share of its answers that have this letter.
letters.p_holm: The chance of an excess this large from a judge with no liking, allowing for the number of letters.
letters.n: *questions
keyed: The share of the keys that have this letter.
excess: The first share less the second.
item_id: The question's id.
key: The answer that the benchmark takes to be right.
agreed_answer: [The other answer that most judges agree on., the judges agree on no other answer]
agreeing: The number of judges that gave that answer.
examined: The number of judges that were asked.
panel_class: [The fault that the panel named when it was asked to check the question., the panel named none]
people_class: ["The fault that people found, or \"ok\".", people did not check it]
method: How the questions were flagged. "agreement" is judges agreeing against the key, and "label_check" is asking the panel.
detection.n: *questions
flagged: The questions that the method flagged.
faulted: The questions that people faulted.
both: The questions that were flagged and faulted.
precision: [The share of the flagged questions that people faulted., none was flagged]
recall: [The share of the faulted questions that were flagged., none was faulted]
f2: A mean of those two, in which recall counts for more.
