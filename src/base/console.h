#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace forage {

// Writes to standard output, and throws when that fails, as on a full disk.
void PrintResult(std::string_view text);

// One line for the job's user, by default on standard error. It stays clear of the status line.
void PrintMessage(std::string_view line);

bool MessagesGoToTerminal();

// Redraws the terminal's last line. Empty text clears it.
void ShowStatusLine(std::string_view text);

// Rows as lines whose columns line up, Chinese text included. `alignment` has an 'l' or an 'r'
// for each column.
std::string AlignColumns(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment);

}  // namespace forage
