"""The product's name and mark: three players of different heights, in colours that suit light and dark pages."""

NAME = "EGM Personae"

_PLAYERS = (
    '<rect width="32" height="32" rx="7" fill="#0072B2"/>'
    '<g fill="#9BD4F5"><circle cx="8" cy="16" r="2.7"/><rect x="5" y="20" width="6" height="7" rx="2"/></g>'
    '<g fill="#FFFFFF"><circle cx="16" cy="7.5" r="2.7"/><rect x="13" y="11.5" width="6" height="15.5" rx="2"/></g>'
    '<g fill="#FFC145"><circle cx="24" cy="12" r="2.7"/><rect x="21" y="16" width="6" height="11" rx="2"/></g>'
)
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="32" viewBox="0 0 {0} 32">{1}</svg>'
MARK = _SVG.format(32, _PLAYERS)
LOGO = _SVG.format(
    156,
    f'{_PLAYERS}<text x="39" y="22" textLength="116" lengthAdjust="spacingAndGlyphs" fill="#2585C4" '
    f'font-family="Segoe UI, Helvetica, Arial, sans-serif" font-size="17" font-weight="700">{NAME}</text>',
)
