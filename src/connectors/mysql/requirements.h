#pragma once

#include "connectors/mysql/mysql_options.h"
#include "connectors/mysql/server.h"

// Each throws one Error that names all that is missing, with the statements that mend it.
namespace outfall::mysql {

void check_settings(Server& server, const MysqlOptions& options);
// The settings, and the user's rights. It also warns of changes that a binlog does not hold.
void check_everything(Server& server, const MysqlOptions& options);

}  // namespace outfall::mysql
