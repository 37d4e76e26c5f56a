#include "retrieval_graph.h"

#include <bitset>

#include "bonds.h"

namespace qagn {
namespace {

constexpr float kWeightUnit = 1 / 8.f, kCoverUnit = 1 / 20.f;
constexpr int32_t kNearWords = 3;
constexpr float kMentionBonus = 3, kLeastWeightOfAName = 5;

float falling(float value, float half) { return half / (half + value); }
float logarithm(float value) { return std::log1p(value) / 4; }
Found opening_of(const Reading& reading) {
  return reading.between(reading.title_length, reading.title_length + kOpeningWords);
}
// The question's words that say what the passage is about.
WordSet subject_of(const Reading& reading) {
  return reading.in_own_name | (reading.title_length ? reading.sentences[0] : opening_of(reading)).exact;
}

void describe_words(const QuestionTerms& question, const std::vector<Gathered>& gathered, RetrievalGraph& graph) {
  const auto token = [&](int32_t at) { return at < 0 || at >= count(question.ranks) ? 0 : question.ranks[at] + 2; };
  for (int32_t at = 0; at < kMostQuestionTokensRead; ++at) graph.tokens[at] = token(at);
  WordSet in_whole_name = 0;
  for (const int32_t name : question.names)
    if (const Match& match = *question.match(name); match.is_whole_name && match.phrase & (match.phrase - 1))
      in_whole_name |= match.phrase;

  for (int word = 0; word < count(question.words); ++word) {
    const QuestionWord& asked = question.words[word];
    float holders = 0, capitalised = 0;
    for (const Gathered& one : gathered)
      holders += one.reading.found.exact >> word & 1, capitalised += one.reading.capitalised >> word & 1;
    graph.word_tokens[word][0] = token(asked.token);
    graph.word_tokens[word][1] = token(asked.token - 1);
    graph.word_tokens[word][2] = token(asked.token + 1);
    WordFeatures& features = graph.words[word];
    features.weight = asked.weight * kWeightUnit;
    features.in_corpus = asked.term != kNoTerm;
    features.capitalised = capitalised / std::max(holders, 1.f);
    features.in_whole_name = in_whole_name >> word & 1;
    features.position = static_cast<float>(asked.token) / count(question.ranks);
    features.holders = logarithm(holders);
  }
}

void describe_matches(const QuestionTerms& question, const Reading& reading, MatchFeatures* matches) {
  const WordSet subject = subject_of(reading);
  const Found best = reading.sentences[reading.best_sentence];
  for_each_word(reading.found.any(), [&](int word) {
    const auto has = [&](WordSet set) { return static_cast<bool>(set >> word & 1); };
    const float alike = 0.8f * reading.likeness[word];
    matches[word].found = has(reading.found.exact) ? 1 + 0.15f * has(reading.repeated) : alike;
    matches[word].in_subject = has(subject) ? 0.6f + 0.4f * has(reading.in_own_name) : 0;
    matches[word].in_phrase = has(reading.in_phrase | reading.in_whole_mention);
    matches[word].in_best_sentence = has(best.exact) ? 1 : has(best.alike) * alike;
  });
}

void describe_passage(const QuestionTerms& question, const Gathered& one, float best_bm25, float best_chain,
                      PassageFeatures& features) {
  const Reading& reading = one.reading;
  const float total = std::max(question.total_weight(), 1e-3f), cover = question.weigh(reading.found.exact);
  const float in_title = question.weigh(reading.sentences[0].exact);
  float rarest = 0;
  for_each_word(reading.found.exact, [&](int word) { rarest = std::max(rarest, question.words[word].weight); });

  features.bm25 = one.bm25 * kCoverUnit;
  features.bm25_share = one.bm25 / best_bm25;
  features.bm25_rank = falling(one.bm25_rank, 3);
  features.chain_share = one.chain_score / best_chain;
  features.one_hop = one.hops == 1;
  features.more_hops = one.hops > 1;
  features.cover = cover * kCoverUnit;
  features.cover_share = cover / total;
  features.alike_share = 2 * question.weigh(reading.found.alike & ~reading.found.exact) / total;
  features.word_share = std::bitset<32>(reading.found.exact).count() / std::max<float>(question.words.size(), 1);
  features.rarest_word = rarest * kWeightUnit;
  features.phrase_share = question.weigh(reading.in_phrase) / total;
  features.mention_share = question.weigh(reading.in_whole_mention & ~reading.in_own_name) / total;
  features.title_cover = in_title * kCoverUnit;
  features.title_named_share = in_title / std::max(reading.title_weight, 1e-3f);
  features.opening_cover = question.weigh(opening_of(reading).exact) * kCoverUnit;
  features.first_sentence_cover = gain(question, reading.sentences[1], subject_of(reading)) * kCoverUnit;
  features.best_sentence_cover =
      gain(question, reading.sentences[reading.best_sentence], subject_of(reading)) * kCoverUnit;
  features.named = question.weigh(reading.in_own_name) * kCoverUnit;
  features.named_whole = reading.has_whole_name;
  features.named_by_title = reading.has_title_named;
  features.namesakes = logarithm(reading.namesakes);
  features.length = logarithm(count(reading.words));
  features.has_title = reading.title_length > 0;
  features.has_alias = reading.has_alias;
  features.opens_with_title = reading.opens_with_title;
  features.corpus_size = logarithm(std::min(question.index.size(), 200'000)) / 2;
  features.question_weight = total * kCoverUnit / 2;
}

void describe_mention(const QuestionTerms& question, const Bond& bond, const Reading& source, const Reading& target,
                      MentionFeatures& features) {
  if (!bond) return;
  const Handle& mention = *bond.here;
  const WordSet subjects = subject_of(source) | subject_of(target);
  const int32_t at = mention.position, name_length = std::clamp(target.title_length, 1, 4);
  features.rarity = bond.rarity * kWeightUnit;
  features.certain = mention.role != Role::kDoubtfulMention;
  features.by_title = bond.there->role != Role::kAlias;
  features.asked = mention.asked;
  features.namesakes = logarithm(question.index.owners_of(mention.term).size);
  features.early = falling(std::max(at - source.title_length, 0), 10);
  features.sentence_gain = gain(question, source.sentences[mention.sentence], subjects) * kWeightUnit;
  if (mention.role == Role::kHyperlink) return;
  features.words_before = gain(question, source.between(at - kNearWords, at), subjects) * kWeightUnit;
  features.words_after =
      gain(question, source.between(at + name_length, at + name_length + kNearWords), subjects) * kWeightUnit;
}

void describe_place(const QuestionTerms& question, const Handle& handle, const Reading& reading, const Reading& other,
                    PlaceFeatures& features) {
  const int32_t at = handle.position;
  const WordSet known = subject_of(reading) | subject_of(other);
  features.in_title = handle.sentence == 0;
  features.early = falling(std::max(at - reading.title_length, 0), 10);
  features.sentence_gain = gain(question, reading.sentences[handle.sentence], known) * kWeightUnit;
  features.words_near = gain(question, reading.between(at - kNearWords - 1, at + kNearWords + 1), known) * kWeightUnit;
}

void describe_pair(const QuestionTerms& question, const Reading& here, const Reading& there, const Bonds& outward,
                   const Bonds& inward, PairFeatures& features) {
  describe_mention(question, inward.mention, there, here, features.mentioned);
  describe_mention(question, outward.mention, here, there, features.mentions);
  if (const Bond& shared = outward.shared) {
    features.shared_rarity = shared.rarity * kWeightUnit;
    features.shared_holders = falling(question.index.holders_of(shared.here->term).size, 8);
    features.shared_phrase = !shared.here->is_one_word;
    features.shared_run = shared.here->role == Role::kRun;
    features.shared_common = question.share_of(shared.here->word) > 0;
    features.shared_capital = 0.5f * ((shared.here->role != Role::kWord) + (shared.there->role != Role::kWord));
    features.shared_sum = logarithm(outward.shared_sum);
    describe_place(question, *shared.here, here, there, features.here);
    describe_place(question, *shared.there, there, here, features.there);
  }
  Found both = here.found;
  both |= there.found;
  features.gain = gain(question, here.found, there.found.exact) * kWeightUnit / 2;
  features.its_gain = gain(question, there.found, here.found.exact) * kWeightUnit / 2;
  features.overlap = question.weigh(here.found.exact & there.found.exact) * kCoverUnit;
  features.union_share = gain(question, both) / std::max(question.total_weight(), 1e-3f);
  features.same_title = here.title == there.title;
}

float strength_of(const Bond& mention, const Bond& shared) {
  return std::max(mention ? mention.strength + kMentionBonus : 0, shared ? shared.strength : 0);
}

}  // namespace

void describe(const QuestionTerms& question, const std::vector<Gathered>& gathered, RetrievalGraph& graph) {
  const int32_t size = graph.passage_count = count(gathered);
  graph.word_count = count(question.words);
  describe_words(question, gathered, graph);
  float best_bm25 = 1e-3f, best_chain = 1e-3f;
  for (const Gathered& one : gathered)
    best_bm25 = std::max(best_bm25, one.bm25), best_chain = std::max(best_chain, one.chain_score);

  const std::vector<Bonds> bonds = find_bonds(question, gathered);
  std::vector<float> promise;  // that the question alone would find it
  for (const Gathered& one : gathered)
    promise.push_back(0.9f * one.bm25 + question.weigh(one.reading.in_own_name) + 0.06f * one.chain_score);
  std::vector<std::pair<float, int32_t>> others;
  for (int32_t i = 0; i < size; ++i) {
    const Reading& here = gathered[i].reading;
    graph.passages[i] = here.passage;
    describe_passage(question, gathered[i], best_bm25, best_chain, graph.features[i]);
    describe_matches(question, here, graph.matches[i]);

    others.clear();
    for (int32_t j = 0; j < size; ++j) {
      if (j == i) continue;
      const Bonds &outward = bonds[i * size + j], &inward = bonds[j * size + i];
      const float bond = std::max(strength_of(inward.mention, inward.shared), strength_of(outward.mention, {}));
      const float adds = question.weigh(gathered[j].reading.found.exact & ~here.found.exact);
      others.emplace_back(-(bond + 0.3f * adds + promise[j]), j);
    }
    const int32_t kept = std::min(count(others), kNeighbourPassages);
    std::partial_sort(others.begin(), others.begin() + kept, others.end());
    const bool is_named = here.has_whole_name && question.weigh(here.in_own_name) > kLeastWeightOfAName;
    std::fill_n(graph.neighbours[i], kNeighbourPassages, i);
    for (int32_t k = 0; k < kept; ++k) {
      const int32_t j = graph.neighbours[i][k] = others[k].second;
      const Bonds &outward = bonds[i * size + j], &inward = bonds[j * size + i];
      describe_pair(question, here, gathered[j].reading, outward, inward, graph.pairs[i][k]);
      if (!is_named && std::pair(-gathered[j].depth, promise[j]) > std::pair(-gathered[i].depth, promise[i]))
        graph.leads[i][k] = std::clamp(strength_of(inward.mention, inward.shared), 0.f, 255.f);
    }
  }
}

}  // namespace qagn
