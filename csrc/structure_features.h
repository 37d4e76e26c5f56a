// The structure features, by name. Each is a number from 0 to 1, stored as a byte. docs/features.md is made from this.
//
// A released feature keeps its place and its meaning. A new one goes in a new column.
#pragma once

#include <algorithm>
#include <cstdint>

namespace qagn {

// It has no default, so a row that leaves a feature out doesn't compile.
struct Feature {
  // The odd offset keeps round fractions off the boundaries, where the order of a sum could tip them.
  Feature(double value) : byte(static_cast<uint8_t>(std::min(static_cast<float>(value), 1.0f) * 255 + 0.4937f)) {}
  uint8_t byte;
};

// clang-format off
#define QAGN_SUPPORT_FEATURES(F) \
  F(is_home, "It is the home") \
  F(one_hop, "Its best route from the home is one link") \
  F(two_hops, "Its best route is two links") \
  F(subject_score, "How much it looks like the subject's own support") \
  F(route_strength, "The strength of its best route") \
  F(direct_strength, "The strength of a link from the home to it") \
  F(back_strength, "The strength of a link from it to the home") \
  F(flow, "How much of a random walk from the home passes through it") \
  F(first_link_early, "How early in the home its route starts") \
  F(first_link_rank, "How few of the home's links come before that one") \
  F(first_link_in_opening, "Its route starts in the home's first sentence") \
  F(last_link_early, "On a longer route, how early the last link stands in its support") \
  F(overlap, "How many rare words it shares with the home, for its length") \
  F(opening_overlap, "How many of those are in its first 40 tokens") \
  F(topic_overlap, "The share of its topic's words that are the subject's") \
  F(mentions_subject, "It mentions the subject") \
  F(topic_is_candidate, "Its topic is a candidate") \
  F(topic_kind, "1 if its topic is a person, and a half for another proper name") \
  F(length, "How many tokens it has") \
  F(entities, "How many candidates it mentions") \
  F(sole_entities, "How many of those no other support mentions") \
  F(home_entities, "How many of those the home mentions") \
  F(links_in, "How many supports link to it") \
  F(links_out, "How many supports it links to")

#define QAGN_NODE_FEATURES(F) \
  F(exact, "It is an exact mention, and not one that coreference added") \
  F(is_subject, "It mentions the subject") \
  F(is_pronoun, "It is a pronoun") \
  F(early, "How early it stands: a half at token 20") \
  F(fairly_early, "The same, with a half at token 100") \
  F(in_opening, "It is in the first sentence") \
  F(early_sentence, "How early its sentence stands") \
  F(is_topic, "It is a name of its support's topic") \
  F(inside_topic, "It lies within the topic's first name") \
  F(nested, "It lies within a longer mention") \
  F(holds_next, "The next mention lies within it") \
  F(capital, "It starts with a capital") \
  F(after_name, "It and the word before it are capitalised") \
  F(before_name, "It and the word after it are capitalised") \
  F(before_word, "A content word in lower case follows it") \
  F(bracketed, "It is in brackets") \
  F(first, "It is its entity's first mention in the support") \
  F(entity_rank, "How few candidates that the home lacks come before it") \
  F(home_words_before, "Outside the home, how many of the home's words are among the six tokens before it") \
  F(home_words_after, "The same, among the six after it") \
  F(near_relation, "How near it is to a word of the relation") \
  F(after_home_entity, "How closely it follows an entity that the home mentions") \
  F(before_home_entity, "How closely such an entity follows it") \
  F(chained, "It is in a coreference chain")

#define QAGN_NAME_FEATURES(F) \
  F(tokens, "How many tokens it has") \
  F(letters, "How many letters it has") \
  F(numeric, "One of its words starts with a digit") \
  F(is_year, "Its last word may be a year") \
  F(no_content, "It has only function words and punctuation") \
  F(is_subject, "It is the subject") \
  F(subject_overlap, "The share of its words that are the subject's") \
  F(relation_overlap, "The share of its words that are the relation's") \
  F(inside_others, "How many other candidates hold it") \
  F(holds_others, "How many other candidates it holds") \
  F(relatives, "How many other candidates share a word with it") \
  F(rivals, "How many distinct candidates there are")

#define QAGN_EVIDENCE_FEATURES(F) \
  F(unmentioned, "No support mentions it") \
  F(mentions, "How many exact mentions it has") \
  F(references, "How many nodes coreference added for it") \
  F(supports, "How many supports mention it") \
  F(support_share, "The share of the supports that mention it") \
  F(capital_share, "The share of its mentions that are capitalised") \
  F(nested_share, "The share of its mentions that lie within a longer one") \
  F(longer_name_share, "The share of its mentions that touch another capitalised word") \
  F(in_home, "The home mentions it") \
  F(whole_in_home, "The home mentions it, and not as part of a longer name") \
  F(one_hop_supports, "How many supports one link from the home mention it") \
  F(two_hop_supports, "How many supports two links from the home mention it") \
  F(flow, "The summed flow of its supports. This and the next 13 leave the home out") \
  F(early_flow, "The same, weighted by how early each mentions it") \
  F(relative_flow, "Its flow, over the largest of any candidate that the home lacks") \
  F(relative_overlap, "Its supports' summed overlap, over the largest of any such candidate") \
  F(best_route, "The strongest route to a support that mentions it") \
  F(best_early_route, "The same, weighted by how early the mention stands") \
  F(best_overlap, "The largest overlap of a support that mentions it") \
  F(best_context, "The most words of the home around any of its mentions") \
  F(best_near_relation, "The nearest that a mention is to a word of the relation") \
  F(is_topic, "It is a support's topic") \
  F(topic_route, "The strongest route to such a support") \
  F(beside_home_entity, "The nearest that a mention is to an entity that the home mentions") \
  F(earliest, "How early its earliest mention stands") \
  F(sole_entity, "One over the fewest candidates in a support that mentions it") \
  F(stems_in_home, "The share of its stems that the home has, with rare and early ones weighing more") \
  F(words_in_home, "The share of its content words that the home has") \
  F(best_stem_in_home, "The weight of the rarest and earliest of those stems") \
  F(last_stem_in_home, "Whether, and how early, the home has its last word's stem") \
  F(near_year, "For a year, how near it is to one in the home") \
  F(years_since, "For a year, under 0.55 if it is before the home's first, and over if after")

#define QAGN_MEMBER(name, meaning) Feature name;
struct SupportFeatures { QAGN_SUPPORT_FEATURES(QAGN_MEMBER) };
struct NodeFeatures { QAGN_NODE_FEATURES(QAGN_MEMBER) };
struct NameFeatures { QAGN_NAME_FEATURES(QAGN_MEMBER) };
struct EvidenceFeatures { QAGN_EVIDENCE_FEATURES(QAGN_MEMBER) };
#undef QAGN_MEMBER
// clang-format on

}  // namespace qagn
