//! Databases, queues, and the tools that migrate or reset them. This file is data.

use super::{Tool, program, tool};

/// Statements that lose or rewrite data.
pub(crate) const SQL: &str = r"\b(drop\s+[a-z]|truncate\s|delete\s+from\b|update\s+\S+\s+set\b|alter\s+(table|database|role|user|system)\b|revoke\s|reset\s+master\b|pg_terminate_backend\b)";

const MONGO: &str = r"\.(drop|dropDatabase|dropIndex|dropIndexes|dropUser|dropAllUsers|deleteMany|deleteOne|remove|updateMany|shutdownServer)\b";

const REDIS: &str = r"\s(flushall|flushdb|del|unlink|shutdown|swapdb|replicaof|slaveof|debug|config\s+(set|rewrite)|(script|function)\s+flush|cluster\s+reset)\b";

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    program("psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd sqlplus cqlsh clickhouse clickhouse-client cockroach snowsql
             usql turso invoke-sqlcmd").statements(SQL),
    // These are statements, which any program that askfirst does not know may be given.
    program("drop").destroys("TABLE|DATABASE|SCHEMA|table|database|schema"),
    program("delete").destroys("FROM"),
    program("mongo mongosh").statements(MONGO),
    program("redis-cli valkey-cli").statements(REDIS),
    program("dropdb dropuser pg_dropcluster pg_resetwal").destroys("*"),
    program("pg_restore pg_dump").destroys("with -c --clean"),
    program("mongorestore mongoimport").destroys("with --drop"),
    program("mysqladmin").changes("* shutdown|kill|password"),
    tool("pg_ctl", "-D").changes("stop|kill|promote"),
    tool("etcdctl", "--endpoints").destroys("del|compaction, member remove"),
    tool("rabbitmqctl", "-n -p").queries("status|cluster_status|list_queues|list_exchanges|list_vhosts|list_bindings")
        .destroys("reset|force_reset|delete_*|purge_queue|forget_cluster_node").changes("stop|stop_app|shutdown"),
    program("kafka-consumer-groups kafka-consumer-groups.sh").destroys("with --reset-offsets"),
    program("kafka-delete-records kafka-delete-records.sh").destroys("*"),
    tool("nats", "-s --server").destroys("* rm|del|rmm"),

    tool("prisma", "").destroys("migrate reset, db push with --force-reset --accept-data-loss")
        .changes("migrate deploy, db push|execute"),
    tool("supabase", "--workdir").queries("projects|migration|functions list")
        .destroys("db reset, migration down, storage rm, stop with --no-backup")
        .changes("db|config push, migration repair, functions deploy, secrets set|unset").statements(SQL),
    tool("drizzle-kit", "").destroys("drop").changes("push*"),
    tool("rails rake", "").for_projects()
        .destroys("* db:drop*|db:reset*|db:purge*|db:truncate_all|db:migrate:reset|db:schema:load*|db:rollback*|db:seed:replant"),
    tool("artisan", "").for_projects().destroys("migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe"),
    tool("manage.py django-admin", "").for_projects().destroys("flush|reset_db|reset_schema, migrate * zero"),
    tool("alembic", "-c -x --config").destroys("downgrade"),
    tool("flyway", "").destroys("clean|undo"),
    tool("liquibase", "").destroys("dropAll|drop-all|rollback*"),
    tool("knex sequelize sequelize-cli typeorm", "").destroys("migrate:rollback|migrate:down|db:migrate:undo*|migration:revert"),
    tool("sqlx diesel", "").destroys("database|db drop|reset, migrate|migration revert|redo"),
    tool("goose dbmate migrate", "").destroys("* down|down-to|drop|reset|rollback"),
    tool("atlas", "").destroys("schema clean").changes("schema|migrate apply"),
];
