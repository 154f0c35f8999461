/// @file
/// Reading the subscripts of `einsum`, at compile time or at run time.
#pragma once

#include <span>
#include <string_view>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// The axes of an ellipsis come first, aligned at their end as in broadcasting. Then come A to Z, and a to z.
inline constexpr int label_count = max_rank + 52;

/// The label of each axis of an operand, or of the result.
struct Labels {
  int rank = 0;
  int of[max_rank] = {};
};

/// -1 for any other character than a letter.
constexpr int label_of(char letter) {
  if (letter >= 'A' && letter <= 'Z') return max_rank + (letter - 'A');
  return letter >= 'a' && letter <= 'z' ? max_rank + 26 + (letter - 'a') : -1;
}

/// The subscripts of one operand, or of the result.
struct SubscriptTerm {
  Labels letters;
  int ellipsis = -1;  ///< How many letters stand before it, if there is one.

  /// Like the functions below, it returns what is wrong, or null.
  constexpr const char* read(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.substr(at).starts_with("...") && ellipsis < 0) {
        ellipsis = letters.rank;
        at += 2;
      } else if (text[at] != ' ') {
        if (label_of(text[at]) < 0) return "a term may hold only letters and one ellipsis";
        if (letters.rank == max_rank) return "a term has more than 8 axes";
        letters.of[letters.rank++] = label_of(text[at]);
      }
    }
    return nullptr;
  }

  /// With an ellipsis of `hidden` axes.
  constexpr Labels labels(int hidden) const {
    Labels all;
    for (int letter = 0; letter <= letters.rank; ++letter) {
      for (int left = letter == ellipsis ? hidden : 0; left > 0; --left) all.of[all.rank++] = max_rank - left;
      if (letter < letters.rank) all.of[all.rank++] = letters.of[letter];
    }
    return all;
  }
};

/// `uses` counts the operands' axes with each label. Without an arrow, the result has the labels that are used once.
constexpr const char* read_result(std::string_view subscripts, const int* uses, int hidden, Labels& result) {
  SubscriptTerm term;
  if (const std::size_t arrow = subscripts.find("->"); arrow != std::string_view::npos) {
    if (const char* problem = term.read(subscripts.substr(arrow + 2))) return problem;
  } else {
    term.ellipsis = 0;
    for (int label = max_rank; label < label_count; ++label) {
      if (uses[label] != 1) continue;
      if (term.letters.rank == max_rank) return "the result has more than 8 axes";
      term.letters.of[term.letters.rank++] = label;
    }
  }
  if (hidden > 0 && term.ellipsis < 0) return "the result needs an ellipsis, since an operand has axes under one";
  if (term.letters.rank + hidden > max_rank) return "the result has more than 8 axes";
  result = term.labels(hidden);
  for (int axis = 0; axis < result.rank; ++axis) {
    if (uses[result.of[axis]] == 0) return "the result has a letter that no operand has";
    for (int earlier = 0; earlier < axis; ++earlier) {
      if (result.of[earlier] == result.of[axis]) return "the result repeats a letter";
    }
  }
  return nullptr;
}

/// Labels the result, and the operands, whose ranks are set already.
constexpr const char* read_subscripts(std::string_view subscripts, std::span<Labels> operands, Labels& result) {
  const std::string_view terms = subscripts.substr(0, subscripts.find("->"));
  int uses[label_count] = {};
  int most_hidden = 0;
  std::size_t start = 0;
  for (Labels& operand : operands) {
    if (start > terms.size()) return "there are fewer terms than operands";
    const std::size_t end = lesser(terms.find(',', start), terms.size());
    SubscriptTerm term;
    if (const char* problem = term.read(terms.substr(start, end - start))) return problem;
    const int hidden = operand.rank - term.letters.rank;
    if (hidden < 0 || (hidden > 0 && term.ellipsis < 0))
      return "a term does not have a letter for each axis of its operand";
    operand = term.labels(hidden);
    for (int axis = 0; axis < operand.rank; ++axis) ++uses[operand.of[axis]];
    most_hidden = greater(most_hidden, hidden);
    start = end + 1;
  }
  if (start <= terms.size()) return "there are more terms than operands";
  return read_result(subscripts, uses, most_hidden, result);
}

}  // namespace weft::detail
