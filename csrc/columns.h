// A batch of graphs as flat columns. docs/store.md describes each one.
//
// A column's name starts with its level, and record r owns rows offsets[r] to offsets[r + 1] of that level.
// Indices count from the start of their own record, so batches can be cut and joined without renumbering.
//
// A released column keeps its meaning for good, so that stored models keep their answers. A new feature is a new
// column.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "hops.h"
#include "spelling.h"
#include "structure_features.h"

namespace qagn {

constexpr int kContextWords = 6, kNameKeys = 4, kWordHashes = 1 + kSubwords;
constexpr int kMostQueryWords = 32, kMostNameWords = 12, kMostLeadWords = 24, kMostPathWindows = 4;

// The values of token_kind.
enum TokenKind : uint8_t {
  kTargetOnSourcesPage,  // one of these three opens a window's left side
  kTargetOnItsOwnPage,
  kTargetElsewhere,
  kTargetsKind,  // opens its right side, with the noun for the target's kind if the text gives one
  kSource,
  kOtherName,
  kGap,
  kContentWord,
  kCapitalisedWord,
  kFunctionWord,
  kYear,
  kNumber,
  kComma,
  kColon,
  kOpeningBracket,
  kClosingBracket,
  kOtherMark,
  kTokenKinds,
};

// The work that the builder may leave out.
struct Parts {
  bool coreference = true;
  bool structure = true;  // the structure features, the words around mentions and links, and the lead
  bool windows = true;    // what the window reader reads

  // Those that a model needs, if it reads these columns.
  static Parts reading(const std::set<std::string>& columns, bool coreference);
};

struct Columns {
  using Offsets = std::vector<int64_t>;
  using Hashes = std::vector<int64_t>;  // signed, since torch has few unsigned operations
  using Indices = std::vector<int32_t>;
  using Bytes = std::vector<uint8_t>;

  Parts parts;
  Offsets support_offsets{0}, link_offsets{0}, name_offsets{0}, node_offsets{0}, cell_offsets{0}, chain_offsets{0},
      query_offsets{0}, word_offsets{0}, lead_offsets{0}, window_offsets{0}, token_offsets{0}, path_offsets{0},
      relation_offsets{0};
  Indices record_subject, record_home, record_relation_length;
  Hashes record_fingerprint, record_question;
  Indices support_parent, support_anchor, support_topic;
  Bytes support_features;
  Hashes support_context;
  Indices link_source, link_target;
  Bytes link_strength;
  Indices name_entity, name_length;
  Bytes name_leads, name_features, name_evidence;
  Hashes name_keys;
  Indices node_document, node_entity, node_chain, node_cell, node_position, node_start, node_end;
  Bytes node_exact, node_features;
  Hashes node_context;
  Indices cell_document, cell_entity, chain_size;
  Hashes query_hashes, word_hashes, lead_hashes;
  Hashes record_readings, relation_hashes, token_hashes;
  Indices window_support, window_source, window_target, window_lengths, path_windows, path_entity;
  Bytes window_last, token_kind;

  int64_t size() const { return static_cast<int64_t>(record_subject.size()); }

  // Calls visit(name, values, width) for each column that is made. A width of 0 marks one dimension.
  template <class Visit>
  void for_each_column(Visit&& visit) {
#define QAGN_COLUMN(name, width) visit(#name, name, width)
    QAGN_COLUMN(support_offsets, 0);
    QAGN_COLUMN(link_offsets, 0);
    QAGN_COLUMN(name_offsets, 0);
    QAGN_COLUMN(node_offsets, 0);
    QAGN_COLUMN(cell_offsets, 0);
    QAGN_COLUMN(chain_offsets, 0);
    QAGN_COLUMN(query_offsets, 0);
    QAGN_COLUMN(word_offsets, 0);
    QAGN_COLUMN(record_subject, 0);
    QAGN_COLUMN(record_home, 0);
    QAGN_COLUMN(record_relation_length, 0);
    QAGN_COLUMN(record_fingerprint, 0);
    QAGN_COLUMN(record_question, 0);
    QAGN_COLUMN(support_parent, 0);
    QAGN_COLUMN(support_anchor, 2);
    QAGN_COLUMN(support_topic, 2);
    QAGN_COLUMN(link_source, 0);
    QAGN_COLUMN(link_target, 0);
    QAGN_COLUMN(link_strength, 0);
    QAGN_COLUMN(name_entity, 0);
    QAGN_COLUMN(name_length, 0);
    QAGN_COLUMN(name_leads, 0);
    QAGN_COLUMN(name_keys, kNameKeys);
    QAGN_COLUMN(node_document, 0);
    QAGN_COLUMN(node_entity, 0);
    QAGN_COLUMN(node_chain, 0);
    QAGN_COLUMN(node_cell, 0);
    QAGN_COLUMN(node_position, 0);
    QAGN_COLUMN(node_start, 0);
    QAGN_COLUMN(node_end, 0);
    QAGN_COLUMN(node_exact, 0);
    QAGN_COLUMN(cell_document, 0);
    QAGN_COLUMN(cell_entity, 0);
    QAGN_COLUMN(chain_size, 0);
    QAGN_COLUMN(query_hashes, kWordHashes);
    QAGN_COLUMN(word_hashes, kWordHashes);
    if (parts.structure) {
      QAGN_COLUMN(support_features, sizeof(SupportFeatures));
      QAGN_COLUMN(support_context, kContextWords);
      QAGN_COLUMN(name_features, sizeof(NameFeatures));
      QAGN_COLUMN(name_evidence, sizeof(EvidenceFeatures));
      QAGN_COLUMN(node_features, sizeof(NodeFeatures));
      QAGN_COLUMN(node_context, kContextWords);
      QAGN_COLUMN(lead_offsets, 0);
      QAGN_COLUMN(lead_hashes, kWordHashes);
    }
    if (parts.windows) {
      QAGN_COLUMN(record_readings, 2 * kReadings);
      QAGN_COLUMN(relation_offsets, 0);
      QAGN_COLUMN(relation_hashes, kWordHashes);
      QAGN_COLUMN(window_offsets, 0);
      QAGN_COLUMN(window_support, 0);
      QAGN_COLUMN(window_source, 2);
      QAGN_COLUMN(window_target, 2);
      QAGN_COLUMN(window_lengths, 2);
      QAGN_COLUMN(window_last, 0);
      QAGN_COLUMN(token_offsets, 0);
      QAGN_COLUMN(token_hashes, kWordHashes);
      QAGN_COLUMN(token_kind, 0);
      QAGN_COLUMN(path_offsets, 0);
      QAGN_COLUMN(path_windows, kMostPathWindows);
      QAGN_COLUMN(path_entity, 0);
    }
#undef QAGN_COLUMN
  }
};

}  // namespace qagn
