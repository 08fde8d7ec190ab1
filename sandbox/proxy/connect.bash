# ssh's ProxyCommand inside a sandbox: joins standard input and output to HOST and PORT, through the proxy.
host=$1 port=$2
[[ $host == *:* ]] && host=[$host]
exec 3<>"/dev/tcp/127.0.0.1/${3:?}" || exit
printf 'CONNECT %s:%s HTTP/1.1\r\n\r\n' "$host" "$port" >&3
read -r _ code reason <&3
if [[ $code != 200 ]]; then
  echo "$reason" >&2
  exit 1
fi
read -r _ <&3
cat <&0 >&3 &
cat <&3
kill $! 2>/dev/null
