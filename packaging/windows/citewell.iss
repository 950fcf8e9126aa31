; Inno Setup 6.3 or newer. installers.py defines Version, Bundle, Work and, to sign, Signed.

[Setup]
AppId=Citewell
AppName=Citewell
AppVersion={#Version}
; For this user alone, in %LOCALAPPDATA%\Programs. Libraries are elsewhere, and outlive an uninstall.
PrivilegesRequired=lowest
DefaultDirName={autopf}\Citewell
DisableDirPage=yes
DisableProgramGroupPage=yes
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.19041
ChangesAssociations=yes
SetupIconFile={#Work}\citewell.ico
UninstallDisplayIcon={app}\citewell-window.exe
OutputBaseFilename=citewell-{#Version}-windows-x64-setup
WizardStyle=modern
#ifdef Signed
SignTool=citewell
#endif

[InstallDelete]
; An older version's libraries would be loaded beside the new ones.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Citewell"; Filename: "{app}\citewell-window.exe"

[Run]
Filename: "{app}\citewell-window.exe"; Description: "Open Citewell"; Flags: postinstall nowait skipifsilent

[Registry]
Root: HKA; Subkey: "Software\Classes\Citewell.Document"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Citewell.Document\Application"; ValueType: string; ValueName: "ApplicationName"; ValueData: "Citewell"
Root: HKA; Subkey: "Software\Classes\Citewell.Document\shell\open\command"; ValueType: string; ValueData: """{app}\citewell-window.exe"" open ""%1"""
#include Work + "\open-with.iss"
