#!/bin/sh
# Adds this copy of HCCR Desktop to the applications menu. Run it again after moving the directory.
set -eu
bundle_directory=$(cd "$(dirname "$0")" && pwd)
data_directory=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data_directory/applications" "$data_directory/icons/hicolor/256x256/apps"
cp "$bundle_directory/icon.png" "$data_directory/icons/hicolor/256x256/apps/hccr-desktop.png"
# The Exec key is unescaped twice, as a string and as a quoted argument, so special characters are escaped twice.
executable=$(printf '%s' "$bundle_directory/hccr" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
cat > "$data_directory/applications/hccr-desktop.desktop" <<ENTRY
[Desktop Entry]
Type=Application
Name=HCCR Desktop
Comment=Reads handwritten Chinese characters
Comment[zh_CN]=识别手写汉字
Exec="$executable"
Icon=hccr-desktop
Categories=Utility;TextTools;
StartupWMClass=hccr
ENTRY
echo "HCCR Desktop is now in your applications menu."
