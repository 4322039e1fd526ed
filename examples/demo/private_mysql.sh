# shellcheck shell=bash
# For the examples to source, once they have set `root` and FORAGE_HOME. It starts a MySQL that
# keeps a binlog and listens only on `socket`, and stops it when the example ends.

client=$("${root:?}/scripts/environment" mysql-8.4)/bin/mysql
scratch=$(mktemp -d)
socket=$scratch/mysql.sock
forage=${FORAGE:-$root/build/forage}
unset MYSQL_PWD FORAGE_FILESYSTEM FORAGE_WAREHOUSE FORAGE_CATALOG FORAGE_ENGINE

sql() { "$client" --no-defaults --user=root --socket="$socket" "$@"; }
change() {
  printf '\nmysql> %s\n' "$1"
  sql -e "$1"
}
show() {
  printf '\n$ forage'
  for word; do [[ $word == *[\ \(?]* ]] && printf ' "%s"' "$word" || printf ' %s' "$word"; done
  printf '\n'
  "$forage" "$@"
}

echo "Starting a private MySQL 8.4 ..."
"$root/scripts/mysql-server" 8.4 "$scratch" --log-bin=binlog --sync-binlog=0 &
server=$!
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$scratch"' EXIT
until sql -e 'DO 0' 2>/dev/null; do
  kill -0 "$server" 2>/dev/null || { cat "$scratch/error.log" && exit 1; }
  sleep 0.2
done
