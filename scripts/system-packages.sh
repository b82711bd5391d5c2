#!/bin/sh
# Installs the dependencies named as arguments (venv, pango, poppler, chromium) that are missing.
# Without the privileges to do so, it prints the install command and exits with status 1.
set -u

is_installed() {
    case $1 in
    venv) false ;;
    pango) .venv/bin/python -c 'import weasyprint' ;;
    poppler) command -v pdftotext ;;
    chromium) command -v chromium || command -v chromium-browser || command -v google-chrome ||
        test -d '/Applications/Google Chrome.app' ;;
    esac >/dev/null 2>&1
}

get_package_names() {
    case $manager:$1 in
    apt-get:venv) echo python3-venv ;;
    *:venv) echo python3 ;;
    apt-get:pango) echo libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 ;;
    pacman:poppler | brew:poppler) echo poppler ;;
    *:poppler) echo poppler-utils ;;
    brew:chromium) echo google-chrome ;;
    *) echo "$1" ;;
    esac
}

for manager in apt-get dnf pacman apk brew none; do
    command -v $manager >/dev/null && break
done

missing=
for dependency; do
    is_installed "$dependency" || missing="$missing $(get_package_names "$dependency")"
done
[ -z "$missing" ] && exit 0

case $manager in
apt-get) install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq$missing" ;;
dnf) install="dnf install -y$missing" ;;
pacman) install="pacman -S --noconfirm$missing" ;;
apk) install="apk add$missing" ;;
brew) install="brew install$missing" ;;
none) echo "Install these with your system's package manager:$missing" >&2; exit 1 ;;
esac

if [ $manager = brew ] || [ "$(id -u)" = 0 ]; then
    sh -c "$install" && exit 0
elif sudo -n true 2>/dev/null; then
    sudo -n sh -c "$install" && exit 0
fi
[ $manager = brew ] || install="sudo sh -c '$install'"
printf 'A system package is missing. To install it, run:\n  %s\n' "$install" >&2
exit 1
