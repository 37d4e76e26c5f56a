#include "windows.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "builder.h"
#include "things.h"

namespace qagn {
namespace {

constexpr int32_t kLeftTokens = 18, kRightTokens = 7, kRightTokensBeforeSource = 12;
constexpr int32_t kMostChainPaths = 512, kMostSteps = 4096, kMostPaths = 10'000;

// How much of a record is read. In a long one, most links lead to some candidate, and reading them all would take
// longer than the rest of the model.
struct Reach {
  int32_t most_mentions;  // of candidates, for any chain to be read
  int32_t chain_windows;
  bool parts_of_names;  // whether a mention within a longer name is read
};
constexpr Reach kShortRecord{48, 80, true}, kLongRecord{16, 16, false};
constexpr size_t kMostTokensOfShortRecord = 600;

struct Target {
  Span span;
  int32_t entity;
};

struct Statement {
  int32_t support;
  Span span;
  std::span<const Spot> spots;
  std::vector<Target> targets;  // the candidates that it mentions
};

struct Window {
  const Statement* statement;
  int32_t source;
  Span target;
  int32_t thing;   // the target's
  int32_t entity;  // the target's, or -1 where the window leads on
};

using Path = std::vector<int32_t>;

bool overlap(Span a, Span b) { return a.begin < b.end && b.begin < a.end; }

// The first of the spots that ends after the token.
auto spot_after(std::span<const Spot> spots, int32_t token) {
  return std::partition_point(spots.begin(), spots.end(), [&](const Spot& spot) { return spot.span.end <= token; });
}

class Writer {
 public:
  Writer(const Passage& passage, const Things& things, const Window& window, Columns& out)
      : passage_(passage),
        things_(things),
        window_(window),
        statement_(*window.statement),
        tokens_(passage.supports[statement_.support]),
        out_(out) {}

  // Each side is read outwards from the target.
  void write() {
    const int32_t page = things_.of_support[statement_.support];
    const Token& last = tokens_[window_.target.end - 1];
    const bool own = page == window_.source, targets = page != kNoThing && page == window_.thing;
    append(own ? kTargetOnSourcesPage : targets ? kTargetOnItsOwnPage : kTargetElsewhere, &last);
    const int32_t reached = read(window_.target.begin - 1, -1, kLeftTokens);
    // The first name of a long sentence is most often what it speaks of.
    if (!statement_.spots.empty() && statement_.spots.front().span.end <= reached + 1) {
      append(kGap, nullptr);
      append_spot(statement_.spots.front());
    }
    out_.window_lengths.push_back(std::exchange(length_, 0));

    append(kTargetsKind, window_.thing == kNoThing ? nullptr : things_.all[window_.thing].kind);
    read(window_.target.end, 1, source_ ? kRightTokens : kRightTokensBeforeSource);
    out_.window_lengths.push_back(length_);

    out_.window_support.push_back(statement_.support);
    out_.window_last.push_back(window_.entity >= 0);
    append_characters(tokens_, window_.target, out_.window_target);
    append_characters(tokens_, name_of_source(), out_.window_source);
  }

 private:
  // Returns the first token that it left out.
  int32_t read(int32_t at, int step, int32_t most) {
    while (at >= statement_.span.begin && at < statement_.span.end && length_ <= most) {
      const auto spot = spot_after(statement_.spots, at);
      const bool in_spot = spot != statement_.spots.end() && spot->span.begin <= at;
      if (in_spot && (spot->thing == window_.source || !keeps_its_words(*spot))) {
        append_spot(*spot);
        at = step > 0 ? spot->span.end : spot->span.begin - 1;
      } else {
        append(kind_of(tokens_[at]), &tokens_[at]);
        at += step;
      }
    }
    return at;
  }

  // "Head Office: Oslo", "Chief Executive Ana Ruiz".
  bool keeps_its_words(const Spot& spot) const {
    return overlap(spot.span, window_.target) ||
           (spot.span.end < count(tokens_) && passage_.vocabulary.spells(tokens_[spot.span.end], ":"));
  }

  // A name is one token. The source's has no word, so that what is known of it can't count as read.
  void append_spot(const Spot& spot) {
    const Token& last = tokens_[spot.span.end - 1];
    if (spot.thing != window_.source) return append(kOtherName, &last);
    append(kSource, last.is(kPronoun) ? &last : nullptr);
    source_ = true;
  }

  TokenKind kind_of(const Token& token) const {
    if (token.is(kPunctuation)) {
      if (token.is(kPause)) return passage_.vocabulary.spells(token, ",") ? kComma : kColon;
      return token.is(kOpening) ? kOpeningBracket : token.is(kClosing) ? kClosingBracket : kOtherMark;
    }
    const Spelling& spelling = passage_.vocabulary[token].spelling;
    if (spelling.is_numeric()) return spelling.year() ? kYear : kNumber;
    return token.is(kFunction) ? kFunctionWord : token.capital ? kCapitalisedWord : kContentWord;
  }

  void append(TokenKind kind, const Token* word) {
    ++length_;
    out_.token_kind.push_back(kind);
    if (word)
      append_hashes(passage_.vocabulary[*word], out_.token_hashes);
    else
      out_.token_hashes.insert(out_.token_hashes.end(), kWordHashes, 0);
  }

  // The nearest that is spelled out before the statement ends. Empty where only a title names the source.
  Span name_of_source() const {
    const std::vector<Spot>& spots = things_.spots[statement_.support];
    const auto is_name = [&](const Spot& spot) { return spot.in_full && spot.thing == window_.source; };
    constexpr int32_t kLookBack = 64;
    const int32_t end = spot_after(spots, statement_.span.end) - std::span(spots).begin();
    for (int32_t s = end - 1; s >= std::max(0, end - kLookBack); --s)
      if (is_name(spots[s])) return spots[s].span;
    return !spots.empty() && is_name(spots.front()) ? spots.front().span : Span{};
  }

  const Passage& passage_;
  const Things& things_;
  const Window& window_;
  const Statement& statement_;
  const Tokens& tokens_;
  Columns& out_;
  int32_t length_ = 0;
  bool source_ = false;  // it has been met
};

class Paths {
 public:
  Paths(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes, const Things& things,
        const Reach& reach)
      : passage_(passage),
        things_(things),
        reach_(reach),
        about_(things.all.size()),
        entity_of_(things.all.size(), -1) {
    // The graph may have taken another of a question's names for its subject, and that one may be the answer.
    subject_ = names.first_alike(count(passage.names) - 1);
    if (passage.english() && subject_ + 1 < count(passage.names)) subject_ = count(passage.names) - 1;
    for (int32_t thing = kSubjectThing + 1; thing < count(things.all); ++thing) {
      const Tokens& name = things.all[thing].name;
      names.find(name, [&](int32_t entity, Span span) {
        if (span.size() == count(name) && entity != subject_) entity_of_[thing] = entity;
      });
    }
    auto node = nodes.begin();
    for (int32_t support = 0; support < count(passage.supports); ++support) {
      const auto end = std::find_if(node, nodes.end(), [&](const Mention& next) { return next.support != support; });
      if (things.of_support[support] != kNoThing || !things.spots[support].empty())
        add_statements(support, {node, end});
      node = end;
    }
  }

  // Breadth first. Paths of one length are all kept or all left out, so that the order of supports can't matter.
  void find(int32_t most_hops) {
    std::vector<int32_t> hops_to(things_.all.size(), kMostPathWindows);
    hops_to[kSubjectThing] = 0;
    std::map<int32_t, std::vector<Path>> frontier{{kSubjectThing, {{}}}};
    for (int32_t hops = 1; !frontier.empty(); ++hops) {
      const size_t known = paths_.size();
      for (const auto& [thing, routes] : frontier) end_paths(thing, routes);
      if (hops > 1 && !within_limits(known)) return paths_.resize(known);
      if (hops == 1) direct_ = count(paths_);
      if (hops == most_hops) return;
      std::map<int32_t, std::vector<Path>> next;
      for (const auto& [thing, routes] : frontier)
        if (!lead_on(thing, routes, hops, hops_to, next)) return;
      frontier = std::move(next);
    }
  }

  void append(Columns& out) const {
    std::vector<int32_t> row_of(windows_.size(), -1);
    int32_t rows = 0;
    for (const Path& path : paths_) {
      for (const int32_t window : path) {
        if (row_of[window] < 0) {
          row_of[window] = rows++;
          Writer(passage_, things_, windows_[window], out).write();
        }
        out.path_windows.push_back(row_of[window]);
      }
      out.path_windows.insert(out.path_windows.end(), kMostPathWindows - path.size(), -1);
      out.path_entity.push_back(windows_[path.back()].entity);
    }
  }

 private:
  void add_statements(int32_t support, std::span<const Mention> nodes) {
    const Tokens& tokens = passage_.supports[support];
    const std::span<const Spot> spots = things_.spots[support];
    auto spot = spots.begin();
    auto node = nodes.begin();
    for (int32_t begin = 0, end = 1; begin < count(tokens); begin = end++) {
      while (end < count(tokens) && !opens_statement(tokens, end, passage_.vocabulary)) ++end;
      Statement statement{support, {begin, end}, {}, {}};
      for (int32_t covered = 0; node != nodes.end() && node->span.begin < end; ++node) {
        if (!node->exact || node->entity == subject_) continue;
        const Token* last = &tokens[node->span.end - 1];
        const bool goes_on = last->capital && node->span.end < end && last[1].capital && last[1].is_content();
        if (reach_.parts_of_names || !(goes_on || node->span.end <= covered))
          statement.targets.push_back({node->span, node->entity});
        covered = std::max(covered, node->span.end);
      }
      const auto first = spot;
      for (; spot != spots.end() && spot->span.begin < end; ++spot)
        if (spot->thing != kNoThing && entity_of_[spot->thing] >= 0 && !is_mention(*spot))
          statement.targets.push_back({spot->span, entity_of_[spot->thing]});
      statement.spots = {first, spot};

      const auto add_to = [&](int32_t thing) {
        if (thing != kNoThing && (about_[thing].empty() || about_[thing].back() != count(statements_)))
          about_[thing].push_back(count(statements_));
      };
      add_to(things_.of_support[support]);
      for (const Spot& named : statement.spots) add_to(named.thing);
      statements_.push_back(std::move(statement));
    }
  }

  bool is_mention(const Spot& spot) const {
    return spot.in_full && spot.span.size() == count(things_.all[spot.thing].name);
  }

  void end_paths(int32_t source, const std::vector<Path>& routes) {
    for (const int32_t index : about_[source]) {
      const Statement& statement = statements_[index];
      for (const Target& target : statement.targets) {
        const auto spot = spot_after(statement.spots, target.span.end - 1);
        const bool in_spot = spot != statement.spots.end() && overlap(spot->span, target.span);
        if (in_spot && spot->thing == source && spot->span.holds(target.span)) continue;
        if (count(paths_) > kMostPaths) return;
        const bool is_spot = in_spot && target.span.holds(spot->span);
        windows_.push_back({&statement, source, target.span, is_spot ? spot->thing : kNoThing, target.entity});
        extend(routes, paths_);
      }
    }
  }

  // False if that takes too many steps.
  bool lead_on(int32_t source, const std::vector<Path>& routes, int32_t hops, std::vector<int32_t>& hops_to,
               std::map<int32_t, std::vector<Path>>& next) {
    for (const int32_t index : about_[source]) {
      for (const Spot& spot : statements_[index].spots) {
        if (spot.thing == kNoThing || hops_to[spot.thing] < hops) continue;
        if ((steps_ += count(routes)) > kMostSteps) return false;
        hops_to[spot.thing] = hops;
        windows_.push_back({&statements_[index], source, spot.span, spot.thing, -1});
        extend(routes, next[spot.thing]);
      }
    }
    return true;
  }

  // By the newest window.
  void extend(const std::vector<Path>& routes, std::vector<Path>& extended) const {
    for (const Path& route : routes) extended.emplace_back(route).push_back(count(windows_) - 1);
  }

  bool within_limits(size_t known) const {
    if (paths_.size() == known) return true;
    IdTable used;
    for (int32_t path = direct_; path < count(paths_); ++path)
      for (const int32_t window : paths_[path]) used.number(window);
    return count(paths_) - direct_ <= kMostChainPaths && used.size() <= reach_.chain_windows;
  }

  const Passage& passage_;
  const Things& things_;
  const Reach& reach_;
  std::vector<Statement> statements_;
  std::vector<std::vector<int32_t>> about_;  // each thing's statements: those on its pages, and those that refer to it
  std::vector<int32_t> entity_of_;           // each thing's, where it is a candidate
  std::vector<Window> windows_;
  std::vector<Path> paths_;
  int32_t subject_, direct_ = 0, steps_ = 0;
};

const Reach& reach_in(const Passage& passage) {
  size_t tokens = 0;
  for (const Tokens& support : passage.supports) tokens += support.size();
  return tokens <= kMostTokensOfShortRecord ? kShortRecord : kLongRecord;
}

}  // namespace

void append_windows(const Passage& passage, const Phrases& names, const std::vector<Mention>& nodes, int32_t home,
                    Columns& out) {
  const Query query = query_to_read(passage);
  append_words(query.relation, passage.vocabulary, kMostQueryWords, out.relation_hashes);
  for (const Reading& reading : find_readings(query, passage, kMostQueryWords))
    out.record_readings.insert(out.record_readings.end(), {reading.first, reading.last});

  const int32_t subject = names.first_alike(count(passage.names) - 1);
  const Reach& reach = reach_in(passage);
  const auto of_candidate = [&](const Mention& node) { return node.exact && node.entity != subject; };
  const bool chains = std::count_if(nodes.begin(), nodes.end(), of_candidate) <= reach.most_mentions;
  std::vector<uint8_t> wanted(passage.supports.size(), chains);
  for (const Mention& node : nodes) wanted[node.support] |= node.entity == subject;

  const Things things = find_things(passage, query.subject, home, std::move(wanted), out.parts.coreference);
  Paths paths(passage, names, nodes, things, reach);
  paths.find(chains ? kMostPathWindows : 1);
  paths.append(out);
}

}  // namespace qagn
