#include "things.h"

#include <algorithm>
#include <span>

#include "coreference.h"
#include "phrases.h"

namespace qagn {
namespace {

constexpr int32_t kMostLabelTokens = 4, kMostOpeningPhraseTokens = 14, kMostNameTokens = 24;
using Words = std::span<const Token>;

Words words_of(const Tokens& tokens, Span span) { return Words(tokens).subspan(span.begin, span.size()); }

// "The Salt (2010 film)" is "Salt".
Words plain(Words name) {
  if (name.size() > 1 && name.front().is(kArticle)) name = name.subspan(1);
  while (name.size() > 1 && (name.back().bracketed || name.back().is(kClosing | kStop)))
    name = name.first(name.size() - 1);
  return name;
}

// Equal for names that differ only in an article, a qualifier or punctuation. 0 for one with no words.
uint64_t key_of(Words name) {
  uint64_t key = 0;
  for (const Token& token : plain(name))
    if (!token.is(kPunctuation)) key = combine(key, token.word);
  return key;
}

Tokens tokens_of(const Alias& alias) {
  Tokens tokens;
  for (int i = 0; i < alias.size; ++i) tokens.push_back(*alias.words[i]);
  return tokens;
}

bool has_word(Words name, const Token& token) {
  return std::any_of(name.begin(), name.end(), [&](const Token& other) { return other.word == token.word; });
}

class Finder {
 public:
  Finder(const Passage& passage, const Tokens& subject, bool coreference)
      : passage_(passage), subject_(subject), vocabulary_(passage.vocabulary), coreference_(coreference) {
    things_.of_support.assign(passage.supports.size(), kNoThing);
    things_.spots.resize(passage.supports.size());
    things_.all.push_back({subject});
    add_name(subject, kSubjectThing, false);
  }

  Things run(int32_t home, std::vector<uint8_t> wanted) && {
    const uint64_t subject = key_of(subject_);
    bool has_own = false;
    for (int32_t support = 0; subject && support < count(wanted); ++support) {
      if (!is_named(support, subject)) continue;
      things_.of_support[support] = kSubjectThing;
      wanted[support] = has_own = true;
    }
    if (!has_own && home >= 0 && is_longer_name_of_subject(home)) {
      things_.of_support[home] = kSubjectThing;
      wanted[home] = true;
    }

    std::vector<Page> pages;
    for (int32_t support = 0; support < count(wanted); ++support)
      if (wanted[support]) pages.push_back(page_of(support));
    // Where two things claim a name, the earlier of these loops decides.
    for (const Page& page : pages)
      if (things_.of_support[page.support] == kSubjectThing) name_page(page);
    for (const Page& page : pages)
      if (things_.of_support[page.support] != kSubjectThing) name_page(page);
    for (const Page& page : pages) add_aliases(page);
    for (const Page& page : pages) add_described_names(page);

    const Phrases phrases(names_);
    for (const Page& page : pages) find_spots(page, phrases);
    return std::move(things_);
  }

 private:
  struct Page {
    int32_t support;
    Topic topic;  // empty where only the title says what the support is about
    std::vector<Reference> references;
  };

  Words title_of(int32_t support) const { return passage_.titles.empty() ? Words() : passage_.titles[support]; }

  // The topic's span, mended where the opening is no definition: "Zenthra makes pumps, ...", "Born in Lyon, Ana...".
  Span opening_name(int32_t support) const {
    const Tokens& tokens = passage_.supports[support];
    const Span span = passage_.topics[support].span;
    const auto capitals_from = [&](int32_t begin) {
      begin += begin + 1 < count(tokens) && tokens[begin].is(kArticle);
      int32_t end = begin;
      while (end < count(tokens) && tokens[end].capital && !tokens[end].is(kPronoun)) ++end;
      return Span{begin, end};
    };
    if (!span.size() || tokens[span.begin].is(kPronoun)) return {};
    if (count(tokens) > 2 && tokens[1].is(kPreposition) && !tokens[1].capital && is_participle(tokens[0])) {
      for (int32_t i = 2; i < std::min(count(tokens), kMostOpeningPhraseTokens) && tokens[i].sentence == 0; ++i)
        if (tokens[i].is(kPause)) return capitals_from(i + 1);
      return {};
    }
    const Span capitals = capitals_from(span.begin);
    if (!capitals.size() || capitals.end >= span.end || !tokens[capitals.end].is_content()) return span;
    const Words rest = words_of(tokens, {capitals.end, span.end});
    const bool nouns =
        std::all_of(rest.begin(), rest.end(), [](const Token& t) { return t.is_content() && !t.capital; });
    return nouns && is_defined(tokens, span) ? span : capitals;
  }

  bool is_participle(const Token& token) const {
    const uint64_t ending = vocabulary_[token].spelling.suffix(2);
    return token.is(kCue) || ending == Spelling("ed").suffix(2) || vocabulary_.spells(token, "built");
  }

  static bool is_defined(const Tokens& tokens, Span name) {
    return name.end < count(tokens) && tokens[name.end].is(kCopula | kOpening);
  }

  bool is_named(int32_t support, uint64_t key) const {
    if (!title_of(support).empty()) return key_of(title_of(support)) == key;
    for (const Alias& alias : passage_.topics[support].aliases)
      if (alias.words[alias.size - 1]->word == plain(subject_).back().word && key_of(tokens_of(alias)) == key)
        return true;
    return key_of(words_of(passage_.supports[support], opening_name(support))) == key;
  }

  // "Daniel Gregory Clark" is "dan clark", and "Zenthra Ltd" is "Zenthra", but "Zenthra Tower" is not.
  bool is_longer_name_of_subject(int32_t support) const {
    const Words subject = plain(subject_);
    const Words title = plain(title_of(support));
    Words name = title.empty() ? plain(words_of(passage_.supports[support], opening_name(support))) : title;
    if (subject.empty() || name.empty()) return false;
    const auto is_legal_form = [&](const Token& token) {
      return token.is(kAbbreviation) || vocabulary_.spells(token, "company") || vocabulary_.spells(token, "limited") ||
             vocabulary_.spells(token, "corporation") || vocabulary_.spells(token, "plc");
    };
    while (name.size() > 1 && is_legal_form(name.back()) && !has_word(subject, name.back()))
      name = name.first(name.size() - 1);
    // "Velmor, Ardent" names Velmor, whichever of the two has the qualifier.
    if (key_of(before_comma(name)) == key_of(subject) || key_of(name) == key_of(before_comma(subject))) return true;
    if (subject.size() < 2 || name.back().word != subject.back().word) return false;
    const auto opening = [&](const Token& token) { return vocabulary_[token].spelling.prefix(3); };
    if (passage_.topics[support].person && opening(name.front()) == opening(subject.front())) return true;
    return std::all_of(subject.begin(), subject.end(), [&](auto& t) { return !t.is_content() || has_word(name, t); });
  }

  static Words before_comma(Words name) {
    return name.first(std::find_if(name.begin(), name.end(), [](auto& t) { return t.is(kPause); }) - name.begin());
  }

  bool shares_word_with_title(int32_t support, Span span) const {
    const Words name = words_of(passage_.supports[support], span), title = plain(title_of(support));
    return !title.empty() && !name.empty() && title.size() <= kMostNameTokens && has_word(name, title.back());
  }

  Page page_of(int32_t support) const {
    const Tokens& tokens = passage_.supports[support];
    Page page{support, passage_.topics[support], {}};
    const Span span = opening_name(support);
    if (span.begin != page.topic.span.begin || span.end != page.topic.span.end) page.topic.aliases.clear();
    page.topic.span = span;
    const bool stands_alone = title_of(support).empty() || (page.topic.proper && is_defined(tokens, span));
    if (!span.size() || !(stands_alone || shares_word_with_title(support, span))) page.topic = {};
    page.references = find_references(tokens, page.topic, vocabulary_);
    return page;
  }

  // Returns the thing that has the name, which is a new one if `thing` is kNoThing and none had it.
  int32_t add_name(Words name, int32_t thing, bool needs_capital) {
    const uint64_t key = key_of(name);
    if (!key || name.size() > kMostNameTokens) return thing;
    const int32_t owner = by_key_.insert(key, thing == kNoThing ? count(things_.all) : thing);
    name = plain(name);
    if (owner == count(things_.all)) things_.all.push_back({{name.begin(), name.end()}});
    names_.emplace_back(name.begin(), name.end());
    owners_.push_back({owner, needs_capital && name.front().capital});
    return thing == kNoThing ? owner : thing;
  }

  void name_page(const Page& page) {
    int32_t& thing = things_.of_support[page.support];
    const Words opening = words_of(passage_.supports[page.support], page.topic.span), title = title_of(page.support);
    if (!title.empty()) thing = add_name(title, thing, false);
    if (title.empty() || shares_word_with_title(page.support, page.topic.span)) thing = add_name(opening, thing, true);
  }

  void add_aliases(const Page& page) {
    const int32_t thing = things_.of_support[page.support];
    if (thing == kNoThing || !(title_of(page.support).empty() || shares_word_with_title(page.support, page.topic.span)))
      return;
    for (size_t alias = 1; alias < page.topic.aliases.size(); ++alias)
      if (page.topic.aliases[alias].words[0]->capital) add_name(tokens_of(page.topic.aliases[alias]), thing, true);
  }

  // "Velmor is a town", "the Ammer flows", "Ana Ruiz, who", "Velmor, a town".
  void add_described_names(const Page& page) {
    const Tokens& tokens = passage_.supports[page.support];
    std::vector<int32_t> first_lengths(page.references.size());
    for (const auto& [span, chain] : page.references) {
      if (!first_lengths[chain]) first_lengths[chain] = span.size();
      const bool short_form = span.size() < first_lengths[chain] || tokens[span.begin].is(kFunction);
      if (short_form || !tokens[span.begin].capital || span.end + 1 >= count(tokens)) continue;
      const int32_t first = span.begin - (span.begin > 0 && tokens[span.begin - 1].is(kArticle));
      const bool is_verb = span.size() == 1 && tokens[span.end].is(kPreposition | kArticle);  // "Built by"
      const bool opens =
          opens_statement(tokens, first, vocabulary_) && !is_verb && !vocabulary_.spells(tokens[span.end], ":");
      const bool apposed = tokens[span.end].is(kPause) && tokens[span.end + 1].is(kQuestionWord | kArticle);
      if (opens || apposed || tokens[span.end].is(kCopula)) add_name(words_of(tokens, span), kNoThing, true);
    }
  }

  // Whole names, the longest first.
  std::vector<Spot> names_in(const Tokens& tokens, const Phrases& phrases) const {
    const auto goes_on = [&](int32_t word, int32_t later) {
      return word >= 0 && later < count(tokens) && tokens[word].capital && tokens[word].is_content() &&
             !tokens[word].is(kAbbreviation) && !opens_statement(tokens, later, vocabulary_);
    };
    std::vector<Spot> found;
    phrases.find(tokens, [&](int32_t name, Span span) {
      if (owners_[name].needs_capital && !tokens[span.begin].capital) return;
      if (!found.empty() && found.back().span.end > span.begin && found.back().span.begin < span.begin) return;
      if (!found.empty() && found.back().span.holds(span)) return;
      const bool prefixed = span.size() == 1 && goes_on(span.begin - 1, span.begin) &&
                            !opens_statement(tokens, span.begin - 1, vocabulary_);
      if (tokens[span.end - 1].capital && (prefixed || goes_on(span.end, span.end))) return;
      while (!found.empty() && found.back().span.end > span.begin) found.pop_back();
      found.push_back({span, owners_[name].thing, true});
    });
    return found;
  }

  void find_spots(const Page& page, const Phrases& phrases) {
    const Tokens& tokens = passage_.supports[page.support];
    const int32_t own = things_.of_support[page.support];
    std::vector<Spot>& spots = things_.spots[page.support] = names_in(tokens, phrases);
    std::vector<int32_t> thing_at(tokens.size(), kNoThing), of_chain(page.references.size(), kNoThing);
    std::vector<uint8_t> taken(tokens.size()), opens(page.references.size());
    for (const Spot& spot : spots) {
      std::fill(&taken[spot.span.begin], &taken[spot.span.end - 1] + 1, true);
      thing_at[spot.span.end - 1] = spot.thing;
      if (!things_.all[spot.thing].kind) things_.all[spot.thing].kind = kind_after(tokens, spot.span.end);
    }
    for (const auto& [span, chain] : page.references) {
      if (of_chain[chain] == kNoThing) of_chain[chain] = thing_at[span.end - 1];
      opens[chain] |= !tokens[span.begin].is(kPronoun) && opens_statement(tokens, span.begin, vocabulary_) &&
                      span.end < count(tokens) && (span.size() > 1 || tokens[span.end].is(kAuxiliary));
    }

    for (const auto& [span, chain] : page.references) {
      if (std::any_of(&taken[span.begin], &taken[span.end - 1] + 1, [](uint8_t is) { return is; })) continue;
      // The rules know no title, so they give its pronouns to whatever name is near.
      const bool pronoun = tokens[span.begin].is(kPronoun);
      if (pronoun && (!coreference_ || (!page.topic.span.size() && !opens[chain]))) continue;
      taken[span.begin] = true;
      spots.push_back({span, coreference_ ? of_chain[chain] : kNoThing, false});
    }
    for (int32_t i = 0; own != kNoThing && i < count(tokens); ++i)
      if (tokens[i].is(kPronoun) && !taken[i] && !page.topic.span.holds({i, i + 1}))
        spots.push_back({{i, i + 1}, own, false});
    std::sort(spots.begin(), spots.end(), [](const Spot& a, const Spot& b) { return a.span.begin < b.span.begin; });
  }

  static const Token* kind_after(const Tokens& tokens, int32_t at) {
    const int32_t limit = std::min(count(tokens), at + 2 * kMostOpeningPhraseTokens);
    while (at < limit && (tokens[at].bracketed || tokens[at].is(kClosing))) ++at;
    if (at + 1 >= limit || !(tokens[at].is(kCopula) || (tokens[at].is(kPause) && tokens[at + 1].is(kArticle))))
      return nullptr;
    for (++at; at < limit && !tokens[at].is(kPreposition | kPause | kStop); ++at)
      if (tokens[at].is(kClassNoun) && !tokens[at].capital) return &tokens[at];
    return nullptr;
  }

  struct Owner {
    int32_t thing;
    bool needs_capital;
  };

  const Passage& passage_;
  const Tokens& subject_;
  const Vocabulary& vocabulary_;
  const bool coreference_;
  Things things_;
  IdTable by_key_;
  std::vector<Tokens> names_;
  std::vector<Owner> owners_;  // of each name
};

}  // namespace

bool opens_statement(const Tokens& tokens, int32_t i, const Vocabulary& vocabulary) {
  if (i == 0 || tokens[i].sentence != tokens[i - 1].sentence) return true;
  if (!tokens[i].opens_line) return false;
  if (tokens[i - 1].is(kStop) && !tokens[i].is(kPunctuation)) return true;
  if (vocabulary.spells(tokens[i], "-") || vocabulary.spells(tokens[i], "*"))
    return !vocabulary.spells(tokens[i - 1], ":");
  for (int32_t next = i + 1; next < std::min(count(tokens), i + kMostLabelTokens + 1); ++next) {
    if (tokens[next].opens_line) break;
    if (vocabulary.spells(tokens[next], ":")) return true;
  }
  return false;
}

Things find_things(const Passage& passage, const Tokens& subject, int32_t home, std::vector<uint8_t> wanted,
                   bool coreference) {
  return Finder(passage, subject, coreference).run(home, std::move(wanted));
}

}  // namespace qagn
