#include "builder.h"

#include <algorithm>

#include "structure.h"
#include "windows.h"

namespace qagn {
namespace {

// Two words each side of the span, the nearest cue before it, and, where it is the topic, the noun for its kind.
// An open-class word stands for its kind alone: given the word itself, a model learns supports by heart.
void append_context(const Passage& passage, int32_t support, Span span, Columns::Hashes& column) {
  const Tokens& tokens = passage.supports[support];
  int32_t cue = span.begin - 1;
  while (cue >= 0 && !tokens[cue].is(kCue | kClassNoun))
    cue = span.begin - cue < 10 && !tokens[cue].is(kStop) ? cue - 1 : -1;
  const Topic& topic = passage.topics[support];
  uint64_t slot = 0;
  for (const int32_t i :
       {span.begin - 1, span.begin - 2, cue, span.end, span.end + 1, topic.span.holds(span) ? topic.kind : -1}) {
    uint64_t word = 0;
    if (i >= 0 && i < count(tokens)) {
      const Word& found = passage.vocabulary[tokens[i]];
      const bool closed = tokens[i].is(kArticle | kPreposition | kCopula | kConjunction | kCue | kClassNoun | kPause |
                                       kStop | kOpening);
      word = closed                        ? found.hash
             : tokens[i].capital           ? 1
             : found.spelling.is_numeric() ? 2
             : tokens[i].is_content()      ? 3
                                           : 4;
    }
    column.push_back(combine(++slot, word));
  }
}

// A node's context is its own. A support's is that of its route's first link, and its own topic's kind.
void append_contexts(const Passage& passage, const std::vector<Mention>& nodes, const Routes& routes, Columns& out) {
  for (const Mention& node : nodes) append_context(passage, node.support, node.span, out.node_context);
  for (int32_t support = 0; support < count(passage.supports); ++support) {
    const Route& route = routes.to[support];
    if (!route.last) {
      out.support_context.insert(out.support_context.end(), kContextWords, 0);
      continue;
    }
    append_context(passage, routes.home, route.first->anchor, out.support_context);
    const Topic& topic = passage.topics[support];
    out.support_context.back() =
        topic.kind < 0 ? topic.person : passage.vocabulary[passage.supports[support][topic.kind]].hash;
  }
}

void append_supports(const Passage& passage, const std::vector<Link>& links, const Routes& routes, Columns& out) {
  for (int32_t support = 0; support < count(passage.supports); ++support) {
    const Route& route = routes.to[support];
    out.support_parent.push_back(route.last ? route.last->source : -1);
    append_characters(passage.supports[support], passage.topics[support].span, out.support_topic);
    if (route.last) {
      append_characters(passage.supports[route.last->source], route.last->anchor, out.support_anchor);
    } else {
      out.support_anchor.insert(out.support_anchor.end(), 2, 0);
    }
  }
  for (const Link& link : links) {
    if (link.strength < kSureLink) continue;
    out.link_source.push_back(link.source);
    out.link_target.push_back(link.target);
    out.link_strength.push_back(static_cast<uint8_t>(std::min(link.strength, 1.0f) * 255));
  }
}

void append_nodes(const Passage& passage, const Mentions& mentions, Columns& out) {
  const size_t first_cell = out.cell_entity.size(), first_chain = out.chain_size.size();
  out.chain_size.resize(first_chain + mentions.chains);
  std::vector<int32_t> cell_of(passage.names.size() + 1, -1);  // by entity + 1; 0 serves the inexact nodes
  for (const Mention& node : mentions.nodes) {
    const int32_t group = node.exact ? node.entity : -1;
    int32_t& cell = cell_of[group + 1];
    if (cell < 0 || out.cell_document[first_cell + cell] != node.support) {
      cell = static_cast<int32_t>(out.cell_entity.size() - first_cell);
      out.cell_document.push_back(node.support);
      out.cell_entity.push_back(group);
    }
    if (node.chain >= 0) ++out.chain_size[first_chain + node.chain];
    const Tokens& tokens = passage.supports[node.support];
    out.node_document.push_back(node.support);
    out.node_entity.push_back(node.entity);
    out.node_exact.push_back(node.exact);
    out.node_chain.push_back(node.chain);
    out.node_cell.push_back(cell);
    out.node_position.push_back(node.span.begin);
    out.node_start.push_back(tokens[node.span.begin].start);
    out.node_end.push_back(tokens[node.span.end - 1].end);
  }
}

// Which of an entity's spellings is given as the answer. The rule ignores their order: the shortest, then the
// last in byte order, which is the one without stray spaces, in lower case.
bool is_tidier(std::string_view a, std::string_view b) { return a.size() != b.size() ? a.size() < b.size() : a > b; }

void append_names(const Record& record, const Passage& passage, const Phrases& names, Columns& out) {
  const Vocabulary& vocabulary = passage.vocabulary;
  const int32_t candidates = count(record.candidates);
  std::vector<int32_t> leader(candidates);
  for (int32_t n = 0; n < candidates; ++n) {
    const int32_t entity = names.first_alike(n);
    if (entity == n || is_tidier(record.candidates[n], record.candidates[leader[entity]])) leader[entity] = n;
  }
  const uint64_t relation = vocabulary.hash(passage.relation);
  for (int32_t n = 0; n <= candidates; ++n) {
    const Tokens& name = passage.names[n];
    const uint64_t whole = vocabulary.hash(name);
    const uint64_t first = name.empty() ? 0 : vocabulary[name.front()].hash;
    const uint64_t last = name.empty() ? 0 : vocabulary[name.back()].hash;
    out.name_entity.push_back(names.first_alike(n));
    out.name_leads.push_back(n < candidates && leader[names.first_alike(n)] == n);
    out.name_length.push_back(append_words(name, vocabulary, kMostNameWords, out.word_hashes));
    for (const uint64_t key :
         {whole, combine(relation, whole), combine(relation + 1, first), combine(relation + 2, last)})
      out.name_keys.push_back(key);
  }
}

// The distinct content words that open the home, which say what kind of thing the subject is.
void append_lead(const Passage& passage, int32_t home, Columns& out) {
  if (home < 0) return;
  Tokens lead;
  for (const Token& token : passage.supports[home]) {
    if (count(lead) == kMostLeadWords) break;
    const auto same_word = [&](const Token& other) { return other.word == token.word; };
    if (token.is_content() && !token.is(kCalendar) && !passage.vocabulary[token].spelling.is_numeric() &&
        std::none_of(lead.begin(), lead.end(), same_word))
      lead.push_back(token);
  }
  append_words(lead, passage.vocabulary, kMostLeadWords, out.lead_hashes);
}

// Of the subject and the set of candidates, however the question is worded and whatever its supports.
uint64_t fingerprint(const Passage& passage, const Phrases& names) {
  uint64_t candidates = 0;
  for (int32_t n = 0; n + 1 < count(passage.names); ++n)
    if (names.first_alike(n) == n) candidates += passage.vocabulary.hash(passage.names[n]);
  return combine(passage.vocabulary.hash(passage.subject()), candidates);
}

}  // namespace

void append_characters(const Tokens& tokens, Span span, Columns::Indices& column) {
  column.push_back(span.size() ? tokens[span.begin].start : 0);
  column.push_back(span.size() ? tokens[span.end - 1].end : 0);
}

void append_hashes(const Word& word, Columns::Hashes& column) {
  column.push_back(word.hash);
  for (const uint64_t subword : word.spelling.subwords()) column.push_back(subword);
}

int32_t append_words(const Tokens& tokens, const Vocabulary& vocabulary, int32_t most, Columns::Hashes& column) {
  int32_t appended = 0;
  for (const Token& token : tokens) {
    if (appended == most) break;
    if (token.is(kPunctuation)) continue;
    append_hashes(vocabulary[token], column);
    ++appended;
  }
  return appended;
}

Parts Parts::reading(const std::set<std::string>& columns, bool coreference) {
  const auto needs = [&](bool Parts::* part) {
    Columns without;
    without.parts.*part = false;
    std::set<std::string> lacking;
    Columns().for_each_column([&](const char* name, auto&, int) { lacking.insert(name); });
    without.for_each_column([&](const char* name, auto&, int) { lacking.erase(name); });
    return std::any_of(lacking.begin(), lacking.end(), [&](const std::string& name) { return columns.count(name); });
  };
  return {.coreference = coreference, .structure = needs(&Parts::structure), .windows = needs(&Parts::windows)};
}

void append_graph(const Record& record, Columns& out) {
  const Passage passage(record);
  const Phrases names(passage.names);
  const Mentions mentions = find_mentions(passage, names, out.parts.coreference, record.chains);
  const int32_t subject = names.first_alike(count(record.candidates));
  const std::vector<Link> links = find_links(passage);
  const Routes routes = find_routes(passage, links, mentions.nodes, subject);

  const int32_t relation_length = append_words(passage.relation, passage.vocabulary, kMostQueryWords, out.query_hashes);
  append_words(passage.subject(), passage.vocabulary, kMostQueryWords - relation_length, out.query_hashes);
  out.record_relation_length.push_back(relation_length);
  out.record_subject.push_back(subject);
  out.record_home.push_back(routes.home);
  out.record_fingerprint.push_back(fingerprint(passage, names));
  out.record_question.push_back(combine(out.record_fingerprint.back(), passage.vocabulary.hash(passage.relation)));
  append_supports(passage, links, routes, out);
  append_nodes(passage, mentions, out);
  append_names(record, passage, names, out);
  if (out.parts.structure) {
    append_contexts(passage, mentions.nodes, routes, out);
    append_lead(passage, routes.home, out);
    append_features(passage, names, mentions.nodes, links, routes, out);
  }
  if (out.parts.windows) append_windows(passage, names, mentions.nodes, routes.home, out);

  out.support_offsets.push_back(out.support_parent.size());
  out.link_offsets.push_back(out.link_source.size());
  out.name_offsets.push_back(out.name_entity.size());
  out.node_offsets.push_back(out.node_entity.size());
  out.cell_offsets.push_back(out.cell_entity.size());
  out.chain_offsets.push_back(out.chain_size.size());
  out.query_offsets.push_back(out.query_hashes.size() / kWordHashes);
  out.word_offsets.push_back(out.word_hashes.size() / kWordHashes);
  out.lead_offsets.push_back(out.lead_hashes.size() / kWordHashes);
  out.relation_offsets.push_back(out.relation_hashes.size() / kWordHashes);
  out.window_offsets.push_back(out.window_support.size());
  out.token_offsets.push_back(out.token_kind.size());
  out.path_offsets.push_back(out.path_entity.size());
}

}  // namespace qagn
